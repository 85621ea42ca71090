"""Tests how often a worker sends heartbeats."""

import pytest

from vault_council._worker.serve_queue import heartbeat_interval


@pytest.mark.parametrize(
    ("address", "per_hour"),
    [
        ("team.a1b2c.tmprl.cloud:7233", 600),
        ("us-east-1.aws.api.temporal.io:7233", 600),
        ("Team.A1B2C.tmprl.cloud", 600),
        ("192.168.1.10:7233", 7200),
        ("[::1]:7233", 7200),
    ],
)
def test_heartbeats_are_few_where_they_are_billed(address, per_hour):
    assert 3600 / heartbeat_interval(address).total_seconds() == per_hour
