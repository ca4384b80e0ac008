"""A job that the computer cannot hold is refused before it starts."""

import sys
from pathlib import Path

import pytest

import stage

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it lowers Linux's memory limit")


@pytest.fixture
def two_gigabytes_more():
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 2 * 10**9, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def test_takes_that_would_not_fit_are_refused_and_a_few_that_do_are_made(dancer, request):
    stage.align(dancer, length=60)  # The worker must not inherit the limit.
    request.getfixturevalue("two_gigabytes_more")
    dancer.mamm.length, dancer.mamm.take_count = 100_000, 64
    with stage.refused(r"about \d\d\.\d GB of memory.*fewer takes"):
        stage.align(dancer)
    stage.align(dancer, length=60, take_count=2)
    assert len(dancer.mamm.takes) == 3
