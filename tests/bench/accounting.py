"""The accountant beside Google's dp_accounting: its ε, and its time to calibrate noise.

With --data it also checks the stages of a run and a Rényi cap, on Adult.
"""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import dp_accounting as dp
import harness

# Noise multiplier, sampling rate, steps and δ.
CASES = [
    (1, 1, 1, 1e-5),
    (3.7306, 1, 1, 1e-5),
    (10, 1, 16, 1e-6),
    (50, 1, 100, 1e-9),
    (0.6, 1, 1, 1e-5),
    (1.1, 256 / 60000, 14062, 1e-5),
    (0.8, 0.01, 1000, 1e-5),
    (2, 0.1, 500, 1e-6),
    (0.45, 4 / 6000, 6000, 1e-5),
    (1, 40 / 6000, 6000, 1e-5),
    (5, 0.02, 300000, 1e-5),
    (8, 0.25, 40, 1e-7),
]
RATE, STEPS, DELTA = 256 / 60000, 14062, 1e-5


def event(noise: float, rate: float, steps: int) -> dp.DpEvent:
    step = dp.GaussianDpEvent(noise)
    return dp.SelfComposedDpEvent(dp.PoissonSampledDpEvent(rate, step) if rate < 1 else step, steps)


def diffusion_steps(build: Path, adult: Path, *flags: object) -> tuple[float, float, int, float]:
    """Of a run at ε = 1: the multiplier, rate and steps, and the μ of all earlier questions."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        files = ["--out", Path(folder, "out.csv"), "--report", report, "--rows", 10]
        run = harness.cli(
            build, "synth", adult, "--method", "diffusion", "--epsilon", 1, *files, *flags
        )
        found = re.search(
            r"([\d,]+) Gaussian steps, at a sampling rate of ([\d.]+) and a noise multiplier of "
            r"(\d+\.?\d*)",
            json.dumps(json.loads(report.read_text())),
        )
    assert found
    first = run.json()["steps"][0]
    mu = 1 / dp.get_sigma_gaussian(first["epsilon"], first["delta"]) / first["share"] ** 0.5
    return float(found[3]), float(found[2]), int(found[1].replace(",", "")), mu


def check_stages(build: Path, against: Path | None, adult: Path) -> None:
    for sites in (1, 5):
        noise, rate, steps, mu = diffusion_steps(build, adult, "--sites", sites)
        stages = dp.ComposedDpEvent([dp.GaussianDpEvent(1 / mu), event(noise, rate, steps)])
        # The thresholds of discovery take at most a quarter of δ.
        epsilon = dp.pld.PLDAccountant().compose(stages).get_epsilon(0.75e-6)
        print(f"diffusion at {sites} sites, stated as ε=1: {epsilon:.3f} by dp_accounting")
        if against:
            before = diffusion_steps(against, adult, "--sites", sites)
            theirs = calibrate(rate, steps, before[:3])
            print(
                f"  multiplier {noise}; the other build's budget gives {theirs:.3f} for these steps"
            )


def calibrate(rate: float, steps: int, other: tuple[float, float, int]) -> float:
    """The multiplier with which these steps cost as much as the other ones."""
    delta = 0.58e-6
    epsilon = dp.pld.PLDAccountant().compose(event(*other)).get_epsilon(delta)
    return float(
        dp.calibrate_dp_mechanism(
            dp.pld.PLDAccountant, lambda z: event(z, rate, steps), epsilon, delta, tol=1e-2
        )
    )


def check_cap(build: Path, adult: Path) -> None:
    with tempfile.TemporaryDirectory() as home:

        def succeeds(*words: object) -> bool:
            command = [str(word) for word in (build / "bin" / "understudy-cli", *words)]
            done = subprocess.run(command, env={"UNDERSTUDY_HOME": home}, capture_output=True)
            return done.returncode == 0

        succeeds("ledger", adult, "--set-cap", 3, "--cap-rule", "renyi")
        runs = 0
        while succeeds("synth", adult, "--epsilon", 1, "--model", Path(home, "run.usmodel")):
            runs += 1
    # A run with no schema sets half of its δ aside, and so does the cap.
    noise = dp.calibrate_dp_mechanism(dp.rdp.RdpAccountant, dp.GaussianDpEvent, 1, 5e-7)
    for count in (runs, runs + 1):
        epsilon = dp.rdp.RdpAccountant().compose(event(noise, 1, count)).get_epsilon(5e-6)
        print(f"a cap of 3 admitted {runs} runs; {count} cost {epsilon:.3f} by dp_accounting")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--against", type=Path, help="another build, for diffusion's noise")
    given = parser.parse_args()
    build = given.build
    if given.data:
        check_stages(build, given.against, given.data / "adult-train.csv")
        check_cap(build, given.data / "adult-train.csv")

    def account(flag: str, value: float, rate: float, steps: int, delta: float) -> harness.Timed:
        rest = ["--sampling-rate", rate, "--steps", steps, "--delta", delta]
        return harness.cli(build, "account", flag, value, *rest)

    gaps: dict[str, list[float]] = {"epsilon": [], "epsilon_renyi": []}
    for noise, rate, steps, delta in CASES:
        ours = account("--noise-multiplier", noise, rate, steps, delta).json()
        for field, peer in zip(gaps, (dp.pld.PLDAccountant(), dp.rdp.RdpAccountant()), strict=True):
            theirs = peer.compose(event(noise, rate, steps)).get_epsilon(delta)
            gaps[field].append(ours[field] / theirs - 1)
    for field, values in gaps.items():
        print(f"{field}: from {min(values):+.2%} to {max(values):+.2%} of dp_accounting's")

    start = time.perf_counter()
    noise = dp.calibrate_dp_mechanism(
        dp.pld.PLDAccountant, lambda z: event(z, RATE, STEPS), 1, DELTA, tol=1e-3
    )
    peer_seconds = time.perf_counter() - start
    print(f"dp_accounting, ε=1: multiplier {noise:.4f} in {peer_seconds:.3f} s")
    for epsilon in (1, 0.001):
        runs = [account("--epsilon", epsilon, RATE, STEPS, DELTA) for _ in range(3)]
        seconds = sorted(run.seconds for run in runs)[1]
        noise = runs[0].json()["noise_multiplier"]
        print(
            f"understudy, ε={epsilon}: multiplier {noise:.4f} in {seconds:.3f} s as a whole "
            f"process, {peer_seconds / seconds:.0f} times as fast as that"
        )


if __name__ == "__main__":
    main()
