"""Which hosts and addresses an allow-list covers. Nothing here is looked up or connected to."""

from ipaddress import ip_address

import pytest

from vault_council._jobs.rules.allowed_hosts import Destination, HostFilter
from vault_council._jobs.rules.upstream_proxy import UpstreamProxy, upstream_for

ENTRIES = ["a.test", "b.test:8443", "*.c.test", "localhost:5432", "10.0.0.7", "[fd00::1]:80"]


@pytest.mark.parametrize(
    ("asked", "is_allowed"),
    [
        ("a.test:443", True),
        ("A.TEST.:22", True),
        ("x.a.test:443", False),
        ("xa.test:443", False),
        ("b.test:8443", True),
        ("b.test:443", False),
        ("x.y.c.test:443", True),
        ("c.test:443", False),
        ("xc.test:443", False),
        ("c.test.other.test:443", False),
        ("localhost:5432", True),
        ("127.0.0.1:5432", True),
        ("[::1]:5432", True),
        ("[::ffff:127.0.0.1]:5432", True),
        ("127.0.0.2:5432", False),
        ("localhost:5433", False),
        ("0.0.0.0:5432", False),
        ("2130706433:5432", False),
        ("10.0.0.7:80", True),
        ("10.0.0.8:80", False),
        ("[fd00:0::1]:80", True),
    ],
)
def test_only_listed_hosts_are_allowed(asked, is_allowed):
    assert HostFilter(ENTRIES).allows(Destination.parse(asked)) is is_allowed


@pytest.mark.parametrize(
    "asked",
    [
        "",
        "a.test\0.c.test",
        "a b",
        "u@a.test",
        "a.test:99999",
        "[a]",
        "a..test",
        "\u212a.test",
        "[[x]]",
    ],
)
def test_what_is_no_host_is_not_read_as_one(asked):
    assert Destination.parse(asked) is None


@pytest.mark.parametrize(
    ("asked", "address", "usually", "when_local_only"),
    [
        ("a.test:443", "93.184.216.34", True, False),
        ("a.test:443", "192.168.1.5", True, True),
        ("a.test:443", "127.0.0.1", False, False),
        ("a.test:5432", "127.0.0.1", True, True),
        ("a.test:443", "0.0.0.0", False, False),
        ("a.test:443", "169.254.7.7", False, False),
        ("a.test:443", "fe80::1", False, False),
        ("x.c.test:443", "93.184.216.34", True, False),
        ("x.c.test:443", "192.168.1.5", False, False),
        ("x.c.test:443", "10.0.0.7", False, False),
    ],
)
def test_the_address_behind_a_name_counts_too(asked, address, usually, when_local_only):
    wanted, address = Destination.parse(asked), ip_address(address)
    assert HostFilter(ENTRIES).allows_address(wanted, address) is usually
    assert HostFilter(ENTRIES, local_only=True).allows_address(wanted, address) is when_local_only


def test_a_local_only_job_cannot_have_a_name_of_its_own_choosing_looked_up():
    local = HostFilter([*ENTRIES, "93.184.216.34"], local_only=True)
    asked = ("x.c.test:443", "93.184.216.34:443", "10.0.0.7:443")
    assert [local.allows(Destination.parse(each)) for each in asked] == [False, False, True]


@pytest.mark.parametrize(
    ("asked", "entry"),
    [("a.test:443", "a.test"), ("a.test:22", "a.test:22"), ("[::1]:80", "[::1]:80")],
)
def test_a_refusal_names_the_entry_that_would_allow_it(asked, entry):
    wanted = Destination.parse(asked)
    assert wanted.entry == entry
    assert HostFilter([entry]).allows(wanted)


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, None),
        ({"HTTP_PROXY": "p.test:1"}, None),
        ({"HTTPS_PROXY": "p.test:3128"}, UpstreamProxy("http", "p.test", 3128)),
        ({"HTTPS_PROXY": "q.test", "https_proxy": "https://p"}, UpstreamProxy("https", "p", 443)),
        ({"ALL_PROXY": "socks5h://a:b%40c@p"}, UpstreamProxy("socks5", "p", 1080, "a", "b@c")),
    ],
)
def test_the_users_proxy_is_read_from_the_usual_variables(env, expected):
    assert upstream_for(Destination("a.test", 443), "https", env) == expected


@pytest.mark.parametrize(
    ("no_proxy", "asked", "is_direct"),
    [
        ("*", "a.test", True),
        ("x.test, a.test", "b.a.test", True),
        (".a.test", "a.test", True),
        ("a.test", "ba.test", False),
        ("a.test:8443", "a.test", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "a.test", False),
        ("", "localhost", True),
    ],
)
def test_no_proxy_is_honoured(no_proxy, asked, is_direct):
    env = {"HTTPS_PROXY": "p.test:1", "NO_PROXY": no_proxy}
    assert (upstream_for(Destination(asked, 443), "https", env) is None) is is_direct


@pytest.mark.parametrize("setting", ["ftp://ann:hunter2@p:1", "http://ann:hunter2/x@p", "http://"])
def test_a_proxy_that_cannot_be_read_is_an_error_and_not_a_direct_connection(setting):
    with pytest.raises(
        ValueError, match=r"^HTTPS_PROXY is not the address of an HTTP or SOCKS proxy$"
    ):
        upstream_for(Destination("a.test", 443), "https", {"HTTPS_PROXY": setting})
