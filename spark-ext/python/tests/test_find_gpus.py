"""conf/find-gpus.sh, on a made-up host."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[3] / "conf" / "find-gpus.sh"
A, B, C = (f"GPU-{start}-1111-2222-3333-444455556666" for start in ("aa00", "aa11", "cc00"))
LISTING = f"echo 0, {A}; echo 1, {B}; echo 2, {C}"
AMD, INTEL, NVIDIA = "0x1002", "0x8086", "0x10de"


@pytest.fixture
def find(tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    for tool in ("bash", "basename", "cut", "grep", "readlink", "tr"):
        (tools / tool).symlink_to(shutil.which(tool))

    def find(nvidia_smi=None, **environment):
        """Gives the addresses, or the error's text."""
        if nvidia_smi is not None:
            (tools / "nvidia-smi").write_text(f"#!/bin/sh\n{nvidia_smi}\n")
            (tools / "nvidia-smi").chmod(0o755)
        environment |= {"PATH": str(tools), "FIND_GPUS_ROOT": str(tmp_path)}
        result = subprocess.run([SCRIPT], env=environment, capture_output=True, text=True)
        if result.returncode != 0:
            assert result.stdout == ""
            return result.stderr
        resource = json.loads(result.stdout)
        assert resource["name"] == "gpu"
        return resource["addresses"]

    return find


def add_card(root, number, vendor, granted=True, integrated=False):
    address = "00:02.0" if integrated and vendor == INTEL else f"0{number}:00.0"
    device = root / f"sys/devices/pci0000:00/0000:{address}"
    (device / "hwmon/hwmon3").mkdir(parents=True)
    if integrated and vendor == AMD:
        (device / "hwmon/hwmon3/in1_label").write_text("vddnb\n")
    (device / "vendor").write_text(f"{vendor}\n")
    node = root / f"sys/class/drm/renderD{128 + number}"
    node.mkdir(parents=True)
    (node / "device").symlink_to(device)
    if granted:
        (root / "dev/dri").mkdir(parents=True, exist_ok=True)
        (root / "dev/dri" / node.name).touch()


def test_names_every_nvidia_gpu_by_uuid(find):
    assert find(f"echo 'WARNING: infoROM is corrupted'; {LISTING}") == [A, B, C]


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        ("2,0", [C, A]),
        ("1, 2", [B, C]),
        (f"{B},GPU-c", [B, C]),
        ("0,0", [A]),
        ("0,7,1", [A]),
        ("2,GPU-aa", [C]),
    ],
)
def test_honours_cuda_visible_devices(find, visible, expected):
    assert find(LISTING, CUDA_VISIBLE_DEVICES=visible) == expected


@pytest.mark.parametrize("visible", ["", "-1", "3", "*", "MIG-aa00"])
def test_says_when_every_gpu_is_hidden(find, visible):
    assert f"CUDA_VISIBLE_DEVICES='{visible}' leaves none" in find(
        LISTING, CUDA_VISIBLE_DEVICES=visible
    )


def test_passes_on_what_nvidia_smi_complains_of(find):
    assert "nvidia-smi failed: version mismatch" in find("echo version mismatch; exit 18")
    assert "lists no GPU: No devices were found" in find("echo No devices were found")


def test_names_other_gpus_by_pci_address(find, tmp_path):
    add_card(tmp_path, 0, NVIDIA)
    assert "no GPU: nvidia-smi is not on the PATH" in find()
    add_card(tmp_path, 1, INTEL)
    assert find() == ["0000:01:00.0"]
    add_card(tmp_path, 2, AMD)
    add_card(tmp_path, 3, AMD, granted=False)
    add_card(tmp_path, 4, AMD)
    assert find() == ["0000:02:00.0", "0000:04:00.0"]


@pytest.mark.parametrize("card", [AMD, INTEL])
@pytest.mark.parametrize(("processor", "own"), [(AMD, "0000:01:00.0"), (INTEL, "0000:00:02.0")])
def test_offers_an_integrated_gpu_only_without_a_discrete_one(find, tmp_path, processor, own, card):
    add_card(tmp_path, 1, processor, integrated=True)
    assert find() == [own]
    add_card(tmp_path, 2, card)
    assert find() == ["0000:02:00.0"]
