"""Says what a job with `network: restricted` may reach, and reads what it was refused."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from vault_council._calls.record import ProjectContext
from vault_council._calls.rules.closed_ports import closed_port_sentence
from vault_council._calls.rules.registries import REGISTRIES
from vault_council._core.wording import some_of
from vault_council._executors.endpoints import configured_hosts, vendor_hosts
from vault_council._executors.manifest import manifests
from vault_council._jobs.job import Access, Result
from vault_council._jobs.rules.allowed_hosts import Destination, HostFilter
from vault_council._notes.kinds import Executor, Project


def with_allowed_hosts(
    access: Access, context: ProjectContext, executor: Executor | None
) -> Access:
    """Returns the access of an executor's job or, given no executor, of setup and gates."""
    hosts = [*context.project.network_allow, *(configured_hosts(executor) if executor else ())]
    if executor and context.privacy == "local-only":
        return replace(access, hosts=hosts, local_only=True)
    return replace(
        access, hosts=[*hosts, *REGISTRIES, *(vendor_hosts(executor) if executor else ())]
    )


def refused_in(results: Iterable[Result]) -> tuple[str, ...]:
    """Returns the hosts that these jobs were refused, but for those that a CLI works without.

    A job chose these names, and a worker may have sent them, so only what is a host is returned.
    """
    refused = dict.fromkeys(host for result in results for host in result.refused)
    if not refused:
        return ()
    unneeded = {host for each in manifests().values() for host in each.network.unneeded}
    return tuple(host for host in refused if Destination.parse(host) and host not in unneeded)


def refusal_sentence(hosts: Sequence[str]) -> str:
    """Returns a sentence on refused hosts, or an empty string if there are none."""
    if not hosts:
        return ""
    listed = some_of(list(hosts))
    return f"The restricted network refused {listed}; the project's `network_allow` can allow that."


def likely_refusal(result: Result, output: str, project: Project) -> str:
    """Returns a sentence on what the network kept from a failed command, or an empty string."""
    if project.network == "open":
        return ""
    forwarded = {each.port for each in HostFilter(project.network_allow).loopback}
    return refusal_sentence(refused_in([result])) or closed_port_sentence(output, forwarded)
