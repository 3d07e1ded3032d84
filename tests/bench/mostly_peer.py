"""MOSTLY AI's private sequence model on a panel: mostly_peer.py DATA KEY EPSILON OUT

It needs `mostlyai-engine`. The peer gets each person's constant columns as they really are, for
nothing, and spends all of ε on the sequences. That favours it.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from mostlyai import engine
from mostlyai.engine.domain import DifferentialPrivacyConfig


def main() -> None:
    data, key, epsilon, out = sys.argv[1:]
    real = pd.read_csv(data)
    changes = (real.groupby(key).nunique() > 1).mean()
    constants = list(changes.index[changes <= 0.01])
    people = real[[key, *constants]].drop_duplicates(key)
    privacy = DifferentialPrivacyConfig(max_epsilon=float(epsilon), delta=1e-6)
    with tempfile.TemporaryDirectory() as folder:
        engine.split(
            real.drop(columns=constants),
            ctx_data=people,
            tgt_context_key=key,
            ctx_primary_key=key,
            workspace_dir=folder,
        )
        engine.analyze(differential_privacy=privacy, workspace_dir=folder)
        engine.encode(workspace_dir=folder)
        engine.train(differential_privacy=privacy, workspace_dir=folder)
        engine.generate(ctx_data=people, workspace_dir=folder)
        rows = pd.read_parquet(Path(folder, "SyntheticData"))
    rows.merge(people, on=key)[list(real.columns)].to_csv(out, index=False)


if __name__ == "__main__":
    main()
