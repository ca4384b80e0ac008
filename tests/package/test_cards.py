import pytest

from mamm.core.errors import MammError
from mamm.worker import cards, packages


@pytest.mark.parametrize(
    ("lines", "build"),
    [
        (["8.9, 581.57, NVIDIA GeForce RTX 4070"], "cu130"),
        (["7.5, 580.65.06, NVIDIA GeForce GTX 1660"], "cu130"),
        (["12.0, 591.44, NVIDIA GeForce RTX 5090"], "cu130"),
        (["8.6, 566.36, NVIDIA GeForce RTX 3060"], "cu126"),
        (["6.1, 581.57, NVIDIA GeForce GTX 1080"], "cu126"),
        (["5.0, 535.183.01, NVIDIA GeForce GTX 750 Ti"], "cu126"),
        (["6.1, 581.57, Quadro P400", "12.0, 581.57, NVIDIA GeForce RTX 5080"], "cu130"),
    ],
)
def test_the_build_serves_the_card_and_its_driver(nvidia_smi, lines, build):
    nvidia_smi(*lines)
    assert cards.build_for(cards.read()) == build


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("12.0, 576.88, RTX 5070", "RTX 5070 needs NVIDIA's driver 580 or later, and has 576"),
        ("8.6, 516.94, RTX 3080", "RTX 3080 needs NVIDIA's driver 528 or later, and has 516"),
        ("3.5, 580.10, GT 710", "GT 710 is too old"),
        ('Field "compute_cap" is not a valid field to query.', "driver is too old.*compute_cap"),
        ("Failed to initialize NVML: Driver/library version mismatch", "restart.*mismatch"),
    ],
)
def test_a_card_that_no_build_serves_is_told_what_it_needs(nvidia_smi, line, message):
    nvidia_smi(line)
    with pytest.raises(MammError, match=message):
        cards.build_for(cards.read())


def test_a_missing_driver_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MammError, match="NVIDIA's driver is missing"):
        cards.read()


@pytest.mark.parametrize(
    ("system", "build", "torch"),
    [
        ("windows", "cpu", "torch===2.13.0"),
        ("windows", "cu130", "torch==2.13.0+cu130"),
        ("linux", "cpu", "torch==2.13.0+cpu"),
        ("linux", "cu126", "torch==2.13.0+cu126"),
        ("linux", "cu130", "torch===2.13.0"),
    ],
)
def test_pip_is_asked_for_that_build_and_no_other(system, build, torch):
    asked = packages.online(system, build)
    assert asked[0] == torch
    assert asked[-1].endswith(f"/{build}") == ("+" in torch)
