// Images through an encoder and back: vectors that name it, `embed`, pools, filters and presets.

#include "core/encoders/encoder.h"
#include "core/encoders/image_quality.h"
#include "core/io/write.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/practice.h"
#include "core/workflow/sources/source.h"
#include "tests/app/cli/cli_driver.h"

#include <QJsonArray>
#include <QTest>

#include <set>

using namespace understudy;
using namespace understudy::testing;

namespace {

/// A folder with private.npz and pool.npz, which hold different digits.
class Digits : public CliDriver {
public:
    Digits() {
        const Dataset all = makePracticeData("digits", 1400);
        write(all, "private.npz", 0, 1000);
        write(all, "pool.npz", 1000, 1400);
        write(all, "overlap.npz", 999, 1400);
    }

    Dataset read(const QString& name) const { return readDataset(scratch.path(name)); }
    std::set<std::vector<std::uint8_t>> imagesIn(const QString& name) const {
        const Dataset data = read(name);
        std::set<std::vector<std::uint8_t>> images;
        for (std::size_t i = 0; i < data.size; ++i)
            images.emplace(data.pixels.row(i).begin(), data.pixels.row(i).end());
        return images;
    }
    double spentOn(const QString& name) const {
        return run("ledger " + name)["epsilon"].toDouble(-1);
    }

private:
    void write(const Dataset& all, const QString& name, std::size_t begin, std::size_t end) const {
        Domain domain{.kind = DataKind::Images, .shape = all.shape.value_or(ImageShape{})};
        Records records{.size = end - begin,
                        .pixels = Grid<std::uint8_t>::copyOf(all.pixels.view().slice(begin, end))};
        for (std::size_t code = 0; code < all.columns[0].distinct(); ++code)
            domain.classes.push_back({QString::fromUtf8(all.columns[0].text(code))});
        for (std::size_t i = begin; i < end; ++i)
            records.labels.push_back(static_cast<int>(all.columns[0].codes[i]));
        writeSynthetic(scratch.path(name),
                       {domain, records.size, [&](std::size_t) { return records; }});
    }
};

template <class Score>
double meanScore(const Grid<std::uint8_t>& images, const Score& score) {
    double sum = 0;
    for (std::size_t i = 0; i < images.rows(); ++i)
        sum += score(images.row(i));
    return sum / static_cast<double>(images.rows());
}

} // namespace

class TestEncoderCommands : public QObject {
    Q_OBJECT

private slots:
    void vectorsNameTheirEncoderAndRealImagesFollow() {
        const Digits cli;
        const QString synth = "synth private.npz --epsilon 20 --encoder scattering --out ";
        VERIFY_CONTAINS(cli.run(synth + "folder").messages, "no format for vectors");
        QCOMPARE(cli.spentOn("private.npz"), 0.0);
        QCOMPARE(cli.run(synth + "v.npz --model v.usmodel").status, 0);
        const Dataset vectors = cli.read("v.npz");
        QCOMPARE(vectors.encoder, "scattering");
        QVERIFY(vectors.notes.isEmpty());

        QCOMPARE(cli.run("embed private.npz --like v.usmodel --out real.npz").status, 0);
        const auto codec =
            findEncoder("scattering").open(vectors.encodedShape, vectors.features.cols());
        QCOMPARE(cli.read("real.npz").features, encodeAll(*codec, cli.read("private.npz").pixels));
        QVERIFY(!(QFile::permissions(cli.scratch.path("real.npz")) & QFile::ReadOther));
        QCOMPARE(cli.spentOn("real.npz"), 20.0);
        VERIFY_CONTAINS(cli.read("real.npz").notes.join(' '), "without noise");
        VERIFY_CONTAINS(cli.run("embed pool.npz --like pool.npz --out x.npz").messages,
                        "names no encoder");
        VERIFY_CONTAINS(cli.run("embed pool.npz --like v.npz --decode --out x.npz").messages,
                        "no decoder");
        QCOMPARE(cli.run("embed pool.npz --like v.npz --out v.npz").status, 2);
        QCOMPARE(cli.run("embed pool.npz --encoder pixels --decode --out x.npz").status, 0);
        QCOMPARE(cli.read("x.npz").pixels, cli.read("pool.npz").pixels);
    }

    void aSearchOnImagesCanGiveVectors() {
        const Digits cli;
        const CliResult tuned = cli.run("tune private.npz --epsilon 20 --encoder scattering "
                                        "--preset paper --grid clusters=1,2 --out v.npz");
        QVERIFY2(tuned.status == 0, qPrintable(tuned.messages));
        QCOMPARE(cli.read("v.npz").encoder, "scattering");
    }

    void aPoolStandsInForADecoderButPrivateImagesNeverDo() {
        const Digits cli;
        const QString synth =
            "synth private.npz --epsilon 20 --encoder scattering --out s.npz --set ";
        VERIFY_CONTAINS(cli.run(synth + "pool=private.npz").messages, "private data itself");
        VERIFY_CONTAINS(cli.run(synth + "pool=overlap.npz").messages, "a part of it");
        VERIFY_CONTAINS(cli.run(synth + "pool=overlap.npz --image-size 16x16x3").messages,
                        "a part of it");
        VERIFY_CONTAINS(cli.run(synth + "quality=piqe").messages, "no decoder");
        QCOMPARE(cli.spentOn("private.npz"), 0.0);
        QCOMPARE(
            cli.run(synth + "pool=pool.npz --set image-vote-threshold=3 --model s.usmodel").status,
            0);
        QCOMPARE(cli.run("sample s.usmodel --rows 500 --out again.npz").status, 0);
        const auto drawn = cli.imagesIn("again.npz");
        QVERIFY(drawn.size() > 50 && std::ranges::includes(cli.imagesIn("pool.npz"), drawn));

        // The pool's labels were not used, so they can judge the classes.
        const Dataset pool = cli.read("pool.npz");
        const Dataset again = cli.read("again.npz");
        const auto name = [](const Dataset& data, std::size_t i) {
            return ClassLabel::fromKey(QString::fromUtf8(data.columns[0].cell(i))).name;
        };
        int right = 0;
        for (std::size_t i = 0; i < again.size; ++i) {
            for (std::size_t j = 0; j < pool.size; ++j)
                right += std::ranges::equal(again.pixels.row(i), pool.pixels.row(j)) &&
                         name(again, i) == name(pool, j);
        }
        QVERIFY2(right > 400, qPrintable(QString::number(right)));
    }

    void theQualityFilterLowersBothScores() {
        const Digits cli;
        const QString synth = "synth private.npz --practice --seed 1 --epsilon 5 --set "
                              "candidates=400 --set quality-keep=0.3 --set smoothing=0 ";
        VERIFY_CONTAINS(cli.run(synth + "--out x.npz --set quality=niqe").messages,
                        "quality-reference");
        const Dataset pool = cli.read("pool.npz");
        const ImageShape shape = pool.shape.value_or(ImageShape{});
        const Niqe niqe(pool.pixels, shape);
        const auto piqeOf = [shape](auto image) { return piqe(image, shape); };
        const auto filtered = [&](const QString& filter) {
            cli.run(synth + "--rows 200 --set quality-reference=pool.npz --out " + filter +
                    ".npz --set quality=" + filter);
            return cli.read(filter + ".npz").pixels;
        };
        const Grid<std::uint8_t> all = filtered("none");
        QVERIFY(meanScore(pool.pixels, niqe) < meanScore(all, niqe));
        QVERIFY(meanScore(filtered("niqe"), niqe) < 0.9 * meanScore(all, niqe));
        QVERIFY(meanScore(filtered("piqe"), piqeOf) < meanScore(all, piqeOf) - 2);
    }

    void scoresTakeAnyImage() {
        for (const ImageShape shape : {ImageShape{1, 1, 1}, {33, 70, 3}}) {
            const Grid<std::uint8_t> flat(1, shape.values(), 77);
            QCOMPARE(piqe(flat.row(0), shape), 100.0);
            VERIFY_NEAR(Niqe(flat, shape)(flat.row(0)), 0, 3);
        }
    }

    void aPresetGivesWayToOptionsThatAreSet() {
        const CliDriver cli;
        const QString synth = "synth practice:clusters --epsilon 1 --out p.csv --preset ";
        const QJsonValue options = cli.run(synth + "paper --set clustering=lloyd")["options"];
        QCOMPARE(options["covariance"].toString(), "diagonal");
        QCOMPARE(options["vote-threshold"].toString(), "6");
        QCOMPARE(options["clustering"].toString(), "lloyd");
        VERIFY_CONTAINS(cli.run(synth + "paper --method aim").messages, "paper (for mixture)");
    }

    void withoutTheRuntimeTheRestWorks() {
        const CliDriver cli;
        const QString missing = "export UNDERSTUDY_ONNXRUNTIME=" + cli.scratch.path("none.so");
        QVERIFY(cli.run("encoders", missing)["encoders"].toArray().size() >= 6);
        const CliResult added =
            cli.run("encoders --add \"" + fixture("formats/1/tiny-autoencoder") + '"', missing);
        QCOMPARE(added.status, 2);
        VERIFY_CONTAINS(added.messages, "scattering");
        QCOMPARE(cli.run("encoders --remove ..").status, 2);
    }

    void storedModelsOfCodesAndPoolsOpen() {
        Random random(1);
        const Run codes = loadRun(fixture("formats/1/mixture-codes.usmodel"));
        QCOMPARE(codes.model->domain().encoder, "scattering");
        QCOMPARE(codes.model->sample(5, {}, random).features.rows(), 5U);
        const Run pooled = loadRun(fixture("formats/1/mixture-pool.usmodel"));
        const Records images = pooled.model->sample(5, {.label = 1}, random);
        QCOMPARE(images.labels, std::vector<int>(5, 1));
        QCOMPARE(pooled.model->project(images).rows(), 5U);
    }
};

QTEST_GUILESS_MAIN(TestEncoderCommands)
#include "tst_encoder_commands.moc"
