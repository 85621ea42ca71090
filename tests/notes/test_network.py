"""How `network` and `network_allow` are read, and when they take effect."""

import pytest

from vault_council._notes.allowed_settings import in_effect, waiting
from vault_council._notes.kinds import Project, Task


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Example.COM", ("example.com",)),
        ("a.example, b.example:8443", ("a.example", "b.example:8443")),
        (["https://example.com/", "example.org."], ("example.com", "example.org")),
        ([".example.com", "*.example.org"], ("*.example.com", "*.example.org")),
        ([{"localhost": 5432}, "localhost: 6379"], ("localhost:5432", "localhost:6379")),
        (["[0:0::1]:80", "10.0.0.7"], ("[::1]:80", "10.0.0.7")),
        ("bücher.example", ("xn--bcher-kva.example",)),
    ],
)
def test_hosts_are_read_as_people_type_them(typed, read):
    project, problem = Project.read({"network_allow": typed})
    assert (project.network_allow, problem) == (read, None)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("localhost", "name the port"),
        ("example.com:0", "1 to 65535"),
        ("https://example.com/only/this", "no path"),
        ("https://ann:hunter2@example.com", "write each as"),
        ("10.0.0.0/8", "write each as"),
        ("*", "write each as"),
        ("5432", "write each as"),
        ("-a.example -b.example", "write each as"),
    ],
)
def test_a_host_that_cannot_be_read_names_the_cause(typed, cause):
    _, problem = Project.read({"network_allow": typed})
    assert cause in problem
    assert "hunter2" not in problem


def test_a_mode_is_a_word_in_any_case():
    assert Task.read({"network": ["Restricted"]})[0].network == "restricted"
    assert "'open' or 'restricted'" in Task.read({"network": "closed"})[1]


def test_closing_the_network_takes_effect_at_once_and_opening_it_waits():
    closed, opened = Project(network="restricted"), Project(network_allow="example.com")
    assert in_effect(closed, Project()).network == "restricted"
    now = in_effect(opened, closed)
    assert (now.network, now.network_allow) == ("restricted", ())
    assert [change.field for change in waiting(opened, closed)] == ["network", "network_allow"]
