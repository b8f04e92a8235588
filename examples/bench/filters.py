"""Filters and spectra as whole queries: spectrograms on a GPU, and each of them without one."""

from contextlib import closing

from . import data
from .jobs import Job, select
from .numpy_peers import DEGREES, HOP, N_FFT, PRIME, SIGMA
from .runner import Expected, Runner
from .sections import column_udfs, ours

WEIGHTS = f"array({', '.join(f'array{tuple(row)}' for row in data.weights().tolist())})"


def on_images(name: str, expression: str, tolerance: float) -> Job:
    return Job(name, data.images, "npy", {"SQL": select(expression)}, tolerance, library="SciPy")


def on_clips(name: str, expression: str, tolerance: float) -> Job:
    return Job(
        name,
        data.clips,
        "npy",
        {"SQL": select(expression)},
        tolerance,
        numpy_batch_rows=32,
        torch_batch_rows=128,
        library="SciPy",
    )


# A byte may round the other way. The floats reach 200, 400 and 2,000.
IMAGE_JOBS = (
    on_images("blur", f"tensor_gaussian_blur(tensor, {SIGMA})", 1),
    on_images("correlation", f"tensor_correlate(tensor, {WEIGHTS})", 2e-4),
    on_images("rotation", f"tensor_rotate(tensor, {DEGREES})", 1),
)
RFFT = on_clips("rfft", "tensor_rfft(tensor)", 4e-4)
PRIME_RFFT = on_clips("prime_rfft", f"tensor_rfft(tensor, {PRIME})", 4e-4)
SPECTROGRAM = on_clips("spectrogram", f"tensor_spectrogram(tensor, {N_FFT}, {HOP})", 1e-2)


def compare(runner: Runner, jobs: tuple[Job, ...], on_gpu: bool) -> None:
    """The jobs have one input."""
    device = runner.options.device if on_gpu else "jvm"
    our_key, peer_key = ("gpu", "udf") if on_gpu else ("no-gpu", "no-gpu-udf")
    with closing(runner.data_set(jobs[0].block(), ["npy"])) as inputs:
        for job in jobs:
            expected = Expected(job.expected(), job.tolerance)
            runner.measure(f"{job.name}/{our_key}", ours(runner, job, device), inputs, expected)
            if runner.options.peers:
                ways = column_udfs(runner, job, ["SciPy", "PyTorch"] if on_gpu else ["SciPy"])
                runner.measure(f"{job.name}/{peer_key}", ways, inputs, expected)


def run_spectrogram(runner: Runner) -> None:
    compare(runner, (SPECTROGRAM,), on_gpu=True)


def run_without_gpu(runner: Runner) -> None:
    compare(runner, IMAGE_JOBS, on_gpu=False)
    compare(runner, (RFFT, PRIME_RFFT, SPECTROGRAM), on_gpu=False)
