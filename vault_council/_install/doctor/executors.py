"""Reports on one executor for `doctor`: its sign-in, who pays, its models, and its sandboxing."""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from vault_council._calls.sandbox_trials import TrialResult
from vault_council._core.call_outcome import PAYER_WORDS
from vault_council._core.facts import ExecutorFacts, Facts
from vault_council._errors import CouncilError
from vault_council._executors.account import Account, account_of
from vault_council._executors.cli_behind_acp import owner_of
from vault_council._executors.health import Probed
from vault_council._executors.manifest import manifest_of
from vault_council._executors.probe import for_its_account
from vault_council._executors.rules.protection import PROTECTION_WORDS, Check, Protection, in_words
from vault_council._executors.seat_model import seat_model
from vault_council._install.doctor.finding import DoctorFinding, Level
from vault_council._jobs.environment import environment_for
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._meetings import chains
from vault_council._meetings.seating import executor_named
from vault_council._notes.kinds import Executor, Project
from vault_council._sign_ins.refresh import is_being_refreshed
from vault_council._usage.rules.room import reserve_of
from vault_council._usage.rules.wording import usage_of_executor
from vault_kit.index import Index

_TOKENS_THAT_CAN_PUSH = ("GH_TOKEN", "GITHUB_TOKEN")


def readiness(name: str, settings: Executor, probed: Probed) -> Iterator[DoctorFinding]:
    """Describes an executor that is installed, and not known to be signed out."""
    found, account = probed.found, account_of(settings)
    signed_in = "signed in" if found.signed_in else "sign-in is not known until it runs"
    parts = [found.version or "installed", signed_in, _payer(account)]
    yield DoctorFinding(Level.OK, name, ", ".join(filter(None, parts)))
    models = _known_models(settings, found.models)
    for field, listed in (("model", models), ("seat_model", models), ("effort", found.efforts)):
        value = getattr(settings, field)
        if _is_unlisted(value, listed):
            yield DoctorFinding(
                Level.WARNING, name, f"the {field} {value} is not listed", "council models"
            )
    yield from _sign_in(name, settings, account)


def seat(executor: ExecutorFacts) -> Iterator[DoctorFinding]:
    """Names the model that the executor uses in meetings, if it is not the one for its tasks."""
    if (model := seat_model(executor)) != executor.settings.model:
        text = f"uses {model or 'its default model'} for meetings, plans and reviews"
        yield DoctorFinding(Level.OK, executor.name, text)


def usage(executor: ExecutorFacts) -> Iterator[DoctorFinding]:
    """Gives the usage windows of the executor's subscription, and what is kept of them."""
    if not (found := executor.usage):
        return
    level, text = Level.NOTE if found.unknown else Level.OK, f"usage: {usage_of_executor(executor)}"
    if found.account and (reserve := reserve_of(executor)):
        kept = "cannot be checked" if found.unknown else "is kept for you"
        text += f"; a reserve of {reserve}% {kept}"
    yield DoctorFinding(level, executor.name, text)


def chain_models(index: Index, facts: Facts) -> Iterator[DoctorFinding]:
    """Warns of each chain that names a model which its executor does not list."""
    privacy_filter = PrivacyFilter(index, facts, "local-only")
    for name in chains.names(index, facts.council_folder):
        with suppress(CouncilError):  # another finding says that the chain cannot run
            chain = chains.find(index, privacy_filter, name)
            if missing := ", ".join(_unlisted_in(chain, facts)):
                yield DoctorFinding(
                    Level.WARNING,
                    f"chain {name}",
                    f"names a model that is not listed: {missing}",
                    f"council models; change its seats in {facts.council_folder}/{chains.FOLDER}",
                )


def _unlisted_in(chain: chains.Chain, facts: Facts) -> Iterator[str]:
    for spec in dict.fromkeys((*chain.note.seats, chain.note.chair)):
        name, _, model = spec.partition("=")
        executor = executor_named(name, facts)
        if executor and _is_unlisted(model, _known_models(executor.settings, executor.models)):
            yield spec


def _known_models(settings: Executor, listed: Sequence[str]) -> Sequence[str]:
    """Returns the listed models, if there are any, and the adapter's alias for a strong one."""
    return listed and (*listed, manifest_of(settings).seat_model or "")


def _is_unlisted(name: str, listed: Sequence[str]) -> bool:
    # Ollama adds the tag "latest". OpenRouter takes suffixes such as ":nitro", and lists few.
    spellings = {name, f"{name}:latest", name.partition(":")[0] if "/" in name else name}
    return bool(name and listed) and spellings.isdisjoint(listed)


def withheld_variables(name: str, settings: Executor) -> Iterator[DoctorFinding]:
    """Names each key or token that is set here, but not given to the executor's jobs."""
    for variable in account_of(settings).withheld:
        text = f"${variable} is set, but its jobs do not get it"
        yield DoctorFinding(
            Level.NOTE, name, text, f"to use it, add {variable} to its `env`; council allow"
        )


def protection(name: str, project: Project, verdict: TrialResult) -> Iterator[DoctorFinding]:
    """Reports the result of the executor's sandbox trial."""
    if verdict.protection is not Protection.OWN:
        yield DoctorFinding(Level.OK, name, f"runs {PROTECTION_WORDS[verdict.protection]}")
    elif project.sandbox == "required":
        text = f"cannot use the sandbox, which the project requires, since {verdict.reason}"
        yield DoctorFinding(Level.PROBLEM, name, text)
    else:
        text = f"runs {PROTECTION_WORDS[verdict.protection]}, since {verdict.reason}"
        yield DoctorFinding(Level.WARNING, name, text)
    failures = dict(verdict.failures)
    failures.pop(Check.SIGN_IN, None)  # the probe has already reported that
    if failures:
        text = f"{in_words(failures)} in a trial, with or without our sandbox"
        yield DoctorFinding(Level.WARNING, name, text, "council doctor --live")


def _payer(account: Account) -> str:
    if account.paid_by == "api-key" and account.paying_variable:
        return f"paid by the API key in {account.paying_variable}"
    if account.paying_variable:
        return f"{PAYER_WORDS[account.paid_by]}, through {account.paying_variable}"
    return PAYER_WORDS.get(account.paid_by, "")


def _sign_in(name: str, settings: Executor, account: Account) -> Iterator[DoctorFinding]:
    """Reports problems with how the executor's sign-in is stored, and tokens that could push."""
    manifest = owner_of(settings)
    login = for_its_account(manifest.login, settings)
    expires_at = account.stored.expires_at if account.stored else None
    is_expired = expires_at and expires_at < time.time() and not account.paying_variable
    if account.in_keyring and manifest.sign_in.keyring:
        text = (
            "keeps its sign-in in the system's keyring, which a sandboxed job cannot reach;"
            " outside the sandbox, a job that is stopped during a refresh can lose the login"
        )
        yield DoctorFinding(Level.WARNING, name, text, keyring_fix(settings))
    elif account.unreadable:
        text = f"has a sign-in file that cannot be understood ({account.unreadable})"
        yield DoctorFinding(Level.PROBLEM, name, text, login)
    elif is_expired and account.sign_in and is_being_refreshed(account.sign_in):
        command = shlex.join(account.sign_in.refresh)
        text = f"has a token that has expired, and its refresh has not ended: {command}"
        yield DoctorFinding(
            Level.WARNING, name, text, "check the network; if that command hangs, end it"
        )
    elif is_expired:
        text = "has a token that has expired; if the network is up, its sign-in has ended"
        yield DoctorFinding(Level.WARNING, name, text, login)
    if manifest.files.sign_in:
        text = "lets jobs write its sign-in file, which can lose the login"
        yield DoctorFinding(
            Level.WARNING, name, text, "describe the file under [sign_in] in its manifest"
        )
    named = environment_for(settings.env, {})
    for variable in _TOKENS_THAT_CAN_PUSH:
        if variable in settings.env or named.get(variable):
            text = f"is given ${variable}, with which its model may be able to push"
            yield DoctorFinding(Level.WARNING, name, text, f"remove {variable} from its `env`")


def keyring_fix(settings: Executor) -> str:
    """Returns the command that gives jobs a sign-in which they can reach."""
    rules = owner_of(settings).sign_in
    if rules.keyring is None:
        return ""
    command = for_its_account(rules.keyring.fix, settings)
    if not rules.tokens:
        return command
    return f"{command}  # export the token as {rules.tokens[0]}, and add that name to its `env`"
