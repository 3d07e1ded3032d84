// What redraw learns beyond a mixture, and that training both networks keeps the guarantee.

#include "core/methods/redraw/redraw_model.h"
#include "core/workflow/experiments/replay.h"
#include "core/workflow/run/checkpoint.h"
#include "core/workflow/run/model_file.h"
#include "tests/support/support.h"

#include <QFile>
#include <QTest>

#include <atomic>

using namespace understudy;
using namespace understudy::testing;

namespace {

constexpr int side = 12;

/// Boxes of one grey on black. With `marked`, those of class 1 have fine stripes, in either phase,
/// which leave their mean as it is. Two images in a row are of one person.
Source boxes(std::size_t count, bool marked, bool practice = true) {
    Random random(1);
    Dataset data{.kind = DataKind::Images, .size = count, .labelColumn = "label"};
    data.shape = ImageShape{side, side, 1};
    data.pixels = Grid<std::uint8_t>(count, data.shape->values());
    std::vector<std::string> labels;
    std::vector<std::string> people;
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t top = 1 + random.below(4);
        const std::size_t left = 1 + random.below(4);
        const std::size_t grey = 100 + random.below(100);
        const std::size_t stripe = marked && i % 2 == 1 ? 30 : 0;
        for (std::size_t y = top; y < top + 7; ++y) {
            for (std::size_t x = left; x < left + 7; ++x)
                data.pixels(i, y * side + x) =
                    static_cast<std::uint8_t>((x - left) % 2 == 0 ? grey + stripe : grey - stripe);
        }
        labels.push_back(std::to_string(i % 2));
        people.push_back(std::to_string(i / 2));
    }
    data.columns = {TextColumn::fromCells("label", labels), TextColumn::fromCells("who", people)};
    Source source = practiceSource(std::move(data), "boxes");
    source.practice = practice;
    return source;
}

Request requestFor(const OptionValues& options) {
    return {.budget = Budget(10), .method = "redraw", .options = options, .rowsAreUnit = true};
}

Records draw(const Model& model) {
    Random random(2);
    return model.sample(400, {}, random);
}

const redraw::RedrawModel::Parts& partsOf(const Run& run) {
    return dynamic_cast<const redraw::RedrawModel&>(*run.model).parts();
}

/// The share of neighbouring pixels that differ by a little: in real boxes, none.
double mottling(const Records& images) {
    const std::span<const std::uint8_t> pixels = images.pixels.values();
    double count = 0;
    for (std::size_t i = 1; i < pixels.size(); ++i) {
        const int step = std::abs(pixels[i] - pixels[i - 1]);
        count += step > 10 && step < 60 ? 1 : 0;
    }
    return count / static_cast<double>(pixels.size());
}

/// How much more the middle of class 1 varies from column to column than that of class 0.
double stripiness(const Records& images) {
    double gap = 0;
    for (std::size_t i = 0; i < images.size; ++i) {
        const int step = std::abs(images.pixels(i, 6 * side + 5) - images.pixels(i, 6 * side + 6));
        gap += (images.labels[i] == 1 ? 2.0 : -2.0) * step / static_cast<double>(images.size);
    }
    return gap;
}

/// It stops within the round that has this number.
Progress stopAfter(int rounds) {
    const auto begun = std::make_shared<std::atomic<int>>(0);
    return {[=](const QString& stage, double) { *begun += stage == "Training" ? 1 : 0; },
            [=] { return *begun >= rounds; }};
}

} // namespace

class RedrawTest : public QObject {
    Q_OBJECT

private slots:
    void areasComeOutFlat() {
        Request request = requestFor({{"rounds", "150"}, {"guidance", "0"}});
        request.seed = 1;
        const Run run = runForPractice(boxes(3000, false), request);
        QVERIFY(partsOf(run).redrawer && !partsOf(run).guidance);
        const double before = mottling(draw(*partsOf(run).mixture));
        const double after = mottling(draw(*run.model));
        QVERIFY2(after < before / 2, qPrintable(QString::asprintf("%g, %g", before, after)));
    }

    void guidanceRestoresWhatMarksAClass() {
        Request request = requestFor({{"rounds", "60"}, {"guidance", "3"}});
        request.seed = 1;
        const Run run = runForPractice(boxes(3000, true), request);
        redraw::RedrawModel::Parts unguided = partsOf(run);
        unguided.guidance.reset();
        const double before = stripiness(draw(redraw::RedrawModel(unguided)));
        const double after = stripiness(draw(*run.model));
        // The real gap is 60 levels, and the error of each mean is about 2.
        QVERIFY2(after > before + 8, qPrintable(QString::asprintf("%g, %g", before, after)));
        QVERIFY(draw(*runFromBytes(runToBytes(run)).model).pixels == draw(*run.model).pixels);
    }

    void bothNetworksPassReplay_data() {
        QTest::addColumn<bool>("byPerson");
        QTest::newRow("a record") << false;
        QTest::newRow("a person") << true;
    }
    void bothNetworksPassReplay() {
        QFETCH(bool, byPerson);
        Request request = requestFor({{"rounds", "8"}});
        request.seed = 1;
        request.budget = Budget(16);
        request.rowsAreUnit = !byPerson;
        request.unit = byPerson ? Unit{"who", 2} : Unit();
        const Source first = boxes(3000, true);
        const Source second = boxes(byPerson ? 3002 : 3001, true);
        const Transcript original = recordRun(first, prepare(first, request), 5);
        const Transcript replay = replayRun(second, prepare(second, request), 5, original);
        QVERIFY(partsOf(original.run.value()).redrawer && partsOf(original.run.value()).guidance);
        QCOMPARE(divergence(original, replay), "");
        int moved = 0;
        for (std::size_t i = 0; i < original.releases.size(); ++i) {
            const Release& release = original.releases[i];
            const double apart = distance(release, replay.releases[i]);
            QVERIFY2(apart <= release.sensitivity * (1 + 1e-9), qPrintable(release.step));
            moved += release.kind == Release::Kind::SampledSum && apart > 0 ? 1 : 0;
        }
        // The extra unit is sampled in about an eighth of the 32 steps, and changes no other.
        QVERIFY2(moved >= 1 && moved <= 12, qPrintable(QString::number(moved)));
    }

    void aStoppedRunResumesAtNoCostAndNoFurther() {
        const Scratch scratch;
        const Source source = boxes(3000, true, false);
        const QString file = scratch.path("run.uscheckpoint");
        int shown = 0;
        const Outcome first = synthesizeOrStop(
            source, requestFor({{"rounds", "10"}}), Ledger(), file, stopAfter(3),
            [&](const View& view) { shown += std::holds_alternative<Storyboard>(view) ? 1 : 0; });
        QVERIFY(first.stopped && shown > 0);
        VERIFY_CONTAINS(first.run.statement.warnings.join(' '), "after round 3 of 10");
        const QByteArray early = scratch.read("run.uscheckpoint");
        const auto learned = [](const Outcome& outcome) {
            return partsOf(outcome.run).redrawer.value().parameters();
        };
        Source relabelled = source;
        auto others = std::make_shared<Dataset>(*source.data);
        Random random(1);
        shuffleCells(others->columns[1], random);
        relabelled.data = others;
        VERIFY_CONTAINS(refusalOf([&] { resumeRun(relabelled, file, Ledger()); }), "no charge");

        const Outcome second = resumeRun(source, file, Ledger());
        QVERIFY(!second.stopped && !QFile::exists(file));
        QVERIFY(learned(second) != learned(first));
        QCOMPARE(partsOf(second.run).multiplier, partsOf(first.run).multiplier);
        QCOMPARE(second.run.statement.steps.size(), first.run.statement.steps.size());
        // The ledger never counted the round that the stop cut short, so one copy can still take
        // it.
        const auto fromCopy = [&] {
            return resumeRun(source, scratch.write("copy", early), Ledger());
        };
        fromCopy();
        QVERIFY(learned(fromCopy()) == learned(first));
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 10);
    }

    void aStopBeforeTrainingKeepsTheMixture() {
        const Scratch scratch;
        const Source source = boxes(3000, true, false);
        const QString file = scratch.path("run.uscheckpoint");
        std::atomic<bool> stop = false;
        const Progress progress{
            [&](const QString& stage, double) { stop = stage.startsWith("Learning"); },
            [&] { return stop.load(); }};
        const Outcome first =
            synthesizeOrStop(source, requestFor({{"rounds", "3"}}), Ledger(), file, progress);
        QVERIFY(first.stopped && !partsOf(first.run).guidance);
        QCOMPARE(draw(*first.run.model).size, 400);
        const Run finished = resumeRun(source, file, Ledger()).run;
        QVERIFY(partsOf(finished).redrawer && partsOf(finished).guidance);
    }

    void aSmallSetKeepsTheMixturesImages() {
        Request request = requestFor({});
        request.seed = 1;
        const Run run = runForPractice(boxes(200, true), request);
        QVERIFY(!partsOf(run).redrawer);
        VERIFY_CONTAINS(run.statement.warnings.join(' '), "too few images");
    }

    void storedModelsOpen() {
        const Run run = loadRun(fixture("formats/2/redraw.usmodel"));
        QVERIFY(partsOf(run).redrawer && partsOf(run).guidance);
        QCOMPARE(draw(*run.model).size, 400);
    }
};

QTEST_GUILESS_MAIN(RedrawTest)
#include "tst_redraw.moc"
