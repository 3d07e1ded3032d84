import decimal
import signal
import threading
import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import understudy

pytestmark = pytest.mark.filterwarnings("ignore::understudy.UnderstudyWarning")


@pytest.fixture(autouse=True)
def own_ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("UNDERSTUDY_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


def patients(rows=4000):
    draw = np.random.default_rng(1)
    age = draw.integers(20, 80, rows)
    return pd.DataFrame(
        {
            "ward": pd.Categorical(draw.choice(["east", "west"], rows), ["east", "west", "Secret"]),
            "age": age,
            "ill": draw.random(rows) < np.where(age > 50, 0.8, 0.1),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(draw.integers(0, 300, rows), "D"),
        }
    )


def test_the_main_job(tmp_path):
    real = patients()
    result = understudy.synthesize(real, epsilon=3, label="ill")
    made = result.sample()
    assert [kind.kind for kind in made.dtypes] == [kind.kind for kind in real.dtypes]
    assert list(made.ward.cat.categories) == ["east", "west"]
    assert made.ill[made.age > 55].mean() == pytest.approx(0.8, abs=0.1)
    assert result.report()["epsilon"] == 3
    assert all((tmp_path / name).exists() for name in result.save("made.parquet"))
    result.save("model.usmodel")
    assert len(understudy.load("model.usmodel").sample(10)) == 10
    assert understudy.evaluate(real, result, label="ill")["fidelity"]["score"] > 0.8
    assert understudy.ledger(real)["epsilon"] == 3


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_tables_come_back_as_they_went_in(convert):
    real = convert(patients())
    assert type(understudy.synthesize(real, epsilon=1).sample(5)) is type(real)


def test_a_frame_and_its_file_share_one_cap():
    real = patients()
    real.to_csv("real.csv", index=False)
    understudy.ledger("real.csv", set_cap=1.5)
    answer = understudy.ask(real, "logit: ill ~ age", epsilon=1)
    assert answer["analyses"]
    with pytest.raises(understudy.BudgetError):
        understudy.synthesize(real.sample(frac=1), epsilon=1)
    assert understudy.ledger("real.csv")["epsilon"] == 1


def test_repeated_people_are_refused_until_named():
    real = patients(6000).assign(patient_id=[f"P{i // 4:05}" for i in range(6000)])
    with pytest.raises(understudy.InputError, match="patient_id"):
        understudy.synthesize(real, epsilon=3)
    result = understudy.synthesize(real, epsilon=3, person="patient_id")
    assert result.sample().groupby("patient_id").size().mean() == pytest.approx(4, abs=0.5)


def test_linked_tables():
    people = patients().assign(id=range(4000))
    visits = pd.DataFrame({"patient": np.repeat(people.id, 2), "fee": np.tile([10, 20], 4000)})
    tables = {"people": people, "visits": visits.reset_index(drop=True)}
    links = {
        "person": "people",
        "tables": [
            {"name": "people", "key": "id"},
            {"name": "visits", "parent": "people", "foreign_key": "patient"},
        ],
    }
    made = understudy.synthesize(tables, epsilon=3, links=links).sample()
    assert made["visits"].patient.isin(made["people"].id).all()
    assert len(made["visits"]) == pytest.approx(8000, rel=0.1)


def test_images_keep_their_shape_and_classes():
    draw = np.random.default_rng(1)
    labels = draw.integers(2, size=3000)
    images = (draw.integers(40, size=(3000, 8, 8)) + 200 * labels[:, None, None]).astype(np.uint8)
    made = understudy.synthesize(images, labels=labels, epsilon=5).sample(500)
    assert made.records.shape == (500, 8, 8)
    assert made.records[made.labels == 1].mean() > made.records[made.labels == 0].mean() + 100


def test_one_object_does_not_settle_a_type():
    fees = [decimal.Decimal(i % 40) / 4 for i in range(4000)]
    real = patients().assign(fee=[*fees[1:], decimal.Decimal("123456789.12345")])
    result = understudy.synthesize(real, epsilon=3)
    result.save("made.arrow")
    assert pa.ipc.open_file("made.arrow").schema.field("fee").type == pa.float64()
    assert result.sample().fee.max() < 100


def test_periods_and_codes_stay_what_they_are():
    real = patients().assign(
        month=lambda frame: frame.seen.dt.to_period("M"),
        code=pd.array(["250.1", "250.10"] * 2000, "string"),
    )
    made = understudy.synthesize(real, epsilon=3).sample()
    assert made.month.dtype == real.month.dtype
    assert set(made.code) == {"250.1", "250.10"}


def test_bad_input_costs_nothing():
    real = patients()
    for data, flags in [([1, 2], {}), (real, {"label": "none"}), (real, {"colour": "red"})]:
        with pytest.raises(understudy.InputError):
            understudy.synthesize(data, epsilon=1, **flags)
    assert understudy.ledger(real)["epsilon"] == 0


def test_other_threads_run_and_ctrl_c_stops_the_work():
    stages = []

    def interrupt_the_training():
        while not any("Training" in stage for stage in stages):
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt_the_training, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        understudy.synthesize(
            patients(),
            epsilon=1,
            method="diffusion",
            options={"rounds": 2000},
            progress=lambda stage, _: stages.append(stage),
        )
