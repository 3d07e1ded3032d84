"""The accountant beside Google's dp_accounting: its ε, and its time to calibrate noise."""

import time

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


def main() -> None:
    build = harness.parser(__doc__).parse_args().build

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
