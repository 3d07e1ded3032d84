// Pretrained encoders, on tiny generated models; see tests/fixtures/encoders/make_models.py.

#include "core/encoders/pretrained/catalogue.h"
#include "core/encoders/pretrained/code_cache.h"
#include "core/encoders/pretrained/network_codec.h"
#include "core/io/files.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/run/synthesize.h"
#include "tests/support/support.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTcpServer>
#include <QTcpSocket>
#include <QTest>

#include <atomic>

using namespace understudy;
using namespace understudy::testing;

namespace {

const ImageShape small{16, 16, 1};

QByteArray fixtureBytes(const QString& name) {
    return readFile(fixture(name), "fixture");
}

Grid<std::uint8_t> randomImages(std::size_t count) {
    Random random(1);
    Grid<std::uint8_t> images(count, small.values());
    for (std::size_t i = 0; i < count; ++i) {
        for (std::uint8_t& pixel : images.row(i))
            pixel = static_cast<std::uint8_t>(random.below(100 + i % 150));
    }
    return images;
}

/// Writes a folder "mine" with this model, and a manifest for `small` with these changes.
QString folderWith(const Scratch& scratch, const QByteArray& model, const QJsonObject& changes) {
    QJsonObject json{{"format", 1}, {"model", "m.onnx"}, {"size", 16}, {"channels", 1}};
    for (const QString& key : changes.keys())
        json[key] = changes[key];
    scratch.write("mine/m.onnx", model);
    scratch.write("mine/encoder.json", QJsonDocument(json).toJson());
    return scratch.path("mine");
}

/// A hub on the loopback interface that gives one answer to every request.
class MockHub : public QTcpServer {
public:
    static QByteArray answer(int status, const QByteArray& body, qsizetype promised,
                             const QByteArray& headers = {}) {
        return "HTTP/1.1 " + QByteArray::number(status) + " X\r\nConnection: close\r\n" + headers +
               "Content-Length: " + QByteArray::number(promised) + "\r\n\r\n" + body;
    }

    MockHub(int status, const QByteArray& body, qsizetype promised)
        : MockHub({answer(status, body, promised)}) {}
    /// Gives these answers in turn, and then the last one again.
    explicit MockHub(const QByteArrayList& answers) {
        expect(listen(QHostAddress::LocalHost), "a free port");
        qputenv("HF_ENDPOINT", "http://me:hunter2@127.0.0.1:" + QByteArray::number(serverPort()));
        connect(this, &QTcpServer::newConnection, this, [this, answers] {
            QTcpSocket* socket = nextPendingConnection();
            connect(socket, &QTcpSocket::readyRead, socket, [this, socket, answers] {
                socket->write(answers.value(requests.size(), answers.back()));
                requests << socket->readAll().toLower();
                socket->disconnectFromHost();
            });
        });
    }

    QByteArrayList requests;
};

CatalogueEntry tinyEntry() {
    const QByteArray weights = fixtureBytes("encoders/dinov2.safetensors");
    return {"tiny", "Tiny.", "tiny/model.safetensors", weights.size(), sha256Of(weights), 2,
            12,     14};
}

Grid<std::uint8_t> pattern(ImageShape shape) {
    Grid<std::uint8_t> image(1, shape.values());
    for (std::size_t i = 0; i < shape.values(); ++i)
        image(0, i) = i * i % 251;
    return image;
}

/// Sums each image, and counts how many it was given.
class CountingCodec final : public ImageCodec {
public:
    explicit CountingCodec(std::size_t& count) : m_count(count) {}
    std::size_t width() const override { return 1; }
    double usualLength() const override { return 1; }
    void encode(Rows<const std::uint8_t> images, Rows<float> codes) const override {
        m_count += images.rows();
        for (std::size_t i = 0; i < images.rows(); ++i)
            codes(i) = std::accumulate(images.row(i).begin(), images.row(i).end(), 0.0F);
    }

private:
    std::size_t& m_count;
};

Source privateImages(const Scratch& scratch) {
    Source source = practiceSource(
        {.kind = DataKind::Images, .size = 600, .shape = small, .pixels = randomImages(600)}, "x");
    source.practice = false;
    source.identity.path = scratch.path("images.npz");
    return source;
}

} // namespace

#define SKIP_WITHOUT_RUNTIME()                                                                     \
    if (errorOf([] { modelHost(); }))                                                              \
    QSKIP("ONNX Runtime is not installed.")

class TestPretrained : public QObject {
    Q_OBJECT

private slots:
    void theCacheResumesAndSurvivesDamage() {
        const Scratch scratch;
        Grid<std::uint8_t> images = randomImages(10);
        Matrix codes(10, 1);
        const auto encoded = [&](std::size_t count, const QByteArray& identity = "a") {
            std::size_t work = 0;
            codes = Matrix(10, 1);
            withCodeCache(std::make_unique<CountingCodec>(work), identity)
                ->encode(images.view().slice(0, count), codes.view().slice(0, count));
            return work;
        };
        QCOMPARE(encoded(4), 4U);
        QCOMPARE(encoded(10), 6U);
        const Matrix whole = codes;
        QCOMPARE(encoded(10), 0U);
        QCOMPARE(codes, whole);

        QFile file(QDir(codeCacheFolder()).entryInfoList(QDir::Files).first().filePath());
        const QFile::Permissions others(0x0077);
        QVERIFY(!(file.permissions() & others) &&
                !(QFile::permissions(codeCacheFolder()) & others));
        QVERIFY(file.open(QFile::ReadWrite) && file.resize(file.size() - 3) && file.seek(21));
        file.write("damage");
        file.close();
        QCOMPARE(encoded(10), 2U);
        QCOMPARE(codes, whole);
        QCOMPARE(encoded(10), 0U);
        QCOMPARE(encoded(10, "b"), 10U);
        clearCodeCache();
        QCOMPARE(codeCacheBytes(), 0);
        QCOMPARE(encoded(10), 10U);
        // A code of zeros may stand for a passing failure.
        std::ranges::fill(images.row(0), 0);
        QCOMPARE(encoded(10), 1U);
        QCOMPARE(encoded(10), 1U);
    }

    void aFetchedDinov2AgreesWithItsReference() {
        SKIP_WITHOUT_RUNTIME();
        const Scratch scratch;
        const CatalogueEntry entry = tinyEntry();
        const MockHub hub(200, fixtureBytes("encoders/dinov2.safetensors"), entry.bytes);
        fetchEncoder(entry);
        const ImageShape shape{9, 14, 3};
        const Matrix code = encodeAll(*findEncoder("tiny").open(shape), pattern(shape));
        const QJsonArray reference =
            QJsonDocument::fromJson(fixtureBytes("encoders/dinov2-code.json")).array();
        QCOMPARE(code.cols(), 8U);
        for (int j = 0; j < 8; ++j)
            VERIFY_NEAR(code(0, j), reference[j].toDouble(), 2e-4);
        removeEncoder("tiny");
        VERIFY_CONTAINS(refusalOf([] { findEncoder("tiny"); }), "no encoder");
    }

    void aFetchedAutoencoderAgreesWithItsReference() {
        SKIP_WITHOUT_RUNTIME();
        const Scratch scratch;
        const QByteArray weights = fixtureBytes("encoders/autoencoder.safetensors");
        const MockHub hub(200, weights, weights.size());
        CatalogueEntry entry{"tiny", "Tiny.", "tiny", weights.size(), sha256Of(weights), 2, 6};
        VERIFY_CONTAINS(refusalOf([&] { fetchEncoder(entry); }), "not those of the expected model");
        entry.family = CatalogueEntry::Family::Autoencoder;
        fetchEncoder(entry);
        const ImageShape shape{6, 6, 3};
        const auto codec = findEncoder("tiny").open(shape);
        const Matrix code = encodeAll(*codec, pattern(shape));
        Matrix decoded(1, shape.values());
        codec->decode(code, decoded);
        const auto reference = QJsonDocument::fromJson(fixtureBytes("encoders/autoencoder.json"));
        for (const auto& [key, ours] : {std::pair{"code", code}, {"decoded", decoded}}) {
            const QJsonArray theirs = reference[key].toArray();
            QCOMPARE(theirs.size(), std::ssize(ours.values()));
            for (int j = 0; j < theirs.size(); ++j)
                VERIFY_NEAR(ours(0, j), theirs[j].toDouble(), 2e-4);
        }
    }

    void aFetchWaitsResumesAndKeepsItsTokenToItself() {
        SKIP_WITHOUT_RUNTIME();
        const Scratch scratch;
        const QByteArray good = fixtureBytes("encoders/dinov2.safetensors");
        MockHub store({MockHub::answer(200, good.left(100), good.size()),
                       MockHub::answer(206, good.mid(100), good.size() - 100)});
        const QByteArray place =
            "Location: http://127.0.0.1:" + QByteArray::number(store.serverPort()) + "/x\r\n";
        MockHub hub({MockHub::answer(429, "busy", 4), MockHub::answer(503, {}, 0),
                     MockHub::answer(302, {}, 0, place)});
        qputenv("HF_TOKEN", "sesame");
        fetchEncoder(tinyEntry());
        qunsetenv("HF_TOKEN");
        QCOMPARE(findEncoder("tiny").info().name, "tiny");
        VERIFY_CONTAINS(hub.requests.front(), "authorization: bearer sesame");
        VERIFY_CONTAINS(store.requests.back(), "range: bytes=100-");
        QVERIFY(!store.requests.join().contains("sesame"));
    }

    void aFailedFetchLeavesNothing() {
        SKIP_WITHOUT_RUNTIME();
        const Scratch scratch;
        const QByteArray good = fixtureBytes("encoders/dinov2.safetensors");
        const auto complaint = [](const Progress& progress = {}) {
            const auto error = errorOf([&] { fetchEncoder(tinyEntry(), progress); });
            const QString message = error ? error->message() : QString();
            expect(!(message + hubAddress()).contains("hunter2"), "no password in a message");
            return message;
        };
        const auto answered = [&](int status, const QByteArray& body, qsizetype promised) {
            const MockHub hub(status, body, promised);
            return complaint();
        };
        VERIFY_CONTAINS(answered(404, {}, 0), "status 404");
        VERIFY_CONTAINS(answered(200, good.chopped(1) + '?', good.size()), "checksum");
        VERIFY_CONTAINS(answered(200, good + good, 2 * good.size()), "checksum");
        VERIFY_CONTAINS(answered(200, good.left(100), good.size()), "cut after 100 of");
        VERIFY_CONTAINS(answered(200, good.left(100), 100), "ended after 100 of");
        const MockHub hub(200, good, good.size());
        VERIFY_CONTAINS(complaint({{}, [] { return true; }}).toLower(), "cancel");
        QVERIFY(QDir(scratch.path("home/encoders"))
                    .isEmpty(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot));
        VERIFY_CONTAINS(refusalOf([] { findEncoder("dinov2-small"); }), "--fetch dinov2-small");
        QVERIFY(listEncoders().back().info.name == "sd-vae-64" &&
                listEncoders().back().info.decodes);
    }

    void anUnfitFolderIsRefused_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QJsonObject>("changes");
        QTest::addColumn<QString>("cause");
        const QString fold = "formats/1/tiny-autoencoder/model.onnx";
        const auto row = [](const char* cause, const QString& model, const QJsonObject& changes) {
            QTest::newRow(cause) << model << changes << cause;
        };
        row("newer version", fold, {{"format", 2}});
        row("unknown field", fold, {{"sizes", 16}});
        row("\"std\"", fold, {{"std", QJsonArray{1, 0, 1}}});
        row("beside the manifest", fold, {{"model", "../m.onnx"}});
        row("other.onnx", fold, {{"model", "other.onnx"}});
        row("checksum", fold, {{"sha256", QString(64, '0')}});
        row("invalid dimensions", fold, {{"size", 20}});
        row("no output", fold, {{"output", "z"}});
        row("pooling", fold, {{"pooling", "first"}});
        row("ONNX Runtime says", "encoders/dinov2-code.json", {});
        row("different codes", "encoders/random.onnx", {});
        row("Runtime says", fold, {{"decoder", QJsonObject{{"model", "m.onnx"}}}});
    }
    void anUnfitFolderIsRefused() {
        SKIP_WITHOUT_RUNTIME();
        QFETCH(QString, model);
        QFETCH(QJsonObject, changes);
        QFETCH(QString, cause);
        const Scratch scratch;
        const QString folder = folderWith(scratch, fixtureBytes(model), changes);
        VERIFY_CONTAINS(refusalOf([&] { addEncoder(folder); }), cause);
        QVERIFY(installedEncoders().empty());
    }

    void aModelThatMixesItsBatchGetsOneImageAtATime() {
        SKIP_WITHOUT_RUNTIME();
        const Scratch scratch;
        const auto networks = Networks::load(
            folderWith(scratch, fixtureBytes("encoders/batch-max.onnx"), {{"batch", 4}}));
        const auto codec = networkCodec(networks, small);
        Grid<std::uint8_t> images = randomImages(8);
        std::ranges::fill(images.row(2), 0); // The model makes NaN of it.
        const Matrix together = encodeAll(*codec, images);
        for (std::size_t i = 0; i < images.rows(); ++i)
            QCOMPARE(encodeAll(*codec, images.view().slice(i, i + 1)), together.select({&i, 1}));
        QCOMPARE(together(2, 0), 0.0F);
    }

    void poolingAveragesEachPlane() {
        SKIP_WITHOUT_RUNTIME();
        const Scratch scratch;
        const QByteArray fold = fixtureBytes("formats/1/tiny-autoencoder/model.onnx");
        addEncoder(folderWith(scratch, fold, {{"pooling", "mean"}, {"unit_length", true}}));
        Grid<std::uint8_t> stripes(1, small.values());
        for (std::size_t i = 0; i < small.values(); i += 2)
            stripes(0, i) = 255;
        const Matrix code = encodeAll(*findEncoder("mine").open(small), stripes);
        QCOMPARE(code, Matrix::adopt({std::sqrt(0.5F), 0, std::sqrt(0.5F), 0}, 4));
    }

    void aStoredAutoencoderDecodesAndIsRemembered() {
        SKIP_WITHOUT_RUNTIME();
        const Scratch scratch;
        const QString name = addEncoder(fixture("formats/1/tiny-autoencoder"));
        const auto codec = findEncoder(name).open(small);
        const Grid<std::uint8_t> images = randomImages(6);
        Matrix decoded(6, small.values());
        codec->decode(encodeAll(*codec, images), decoded);
        for (std::size_t i = 0; i < decoded.values().size(); ++i)
            VERIFY_NEAR(255 * decoded.values()[i], images.values()[i], 0.01);

        const Source digits = practiceSource(makePracticeData("digits", 300), "digits");
        const Request request{.budget = Budget(8), .options = {{"encoder", name}}, .seed = 1};
        clearCodeCache();
        const QByteArray cold = runToBytes(synthesize(digits, request, Ledger()));
        QVERIFY(codeCacheBytes() > 0);
        QCOMPARE(runToBytes(synthesize(digits, request, Ledger())), cold);
        Random random(1);
        QCOMPARE(runFromBytes(cold).model->sample(3, {}, random).pixels.rows(), 3U);

        const QString manifest = "home/encoders/" + name + "/encoder.json";
        scratch.write(manifest, scratch.read(manifest).replace("0.25", "0.125"));
        findEncoder(name).check();
        VERIFY_CONTAINS(refusalOf([&] { runFromBytes(cold); }), "not the one that was used");
    }

    void decodingReportsAndStopsPartOfTheWay() {
        SKIP_WITHOUT_RUNTIME();
        const Scratch scratch;
        const QString name = addEncoder(fixture("formats/1/tiny-autoencoder"));
        const Source digits = practiceSource(makePracticeData("digits", 300), "digits");
        for (const char* method : {"mixture", "mixing"}) {
            const Request request{
                .budget = Budget(8), .method = method, .options = {{"encoder", name}}, .seed = 1};
            const Run run = synthesize(digits, request, Ledger());
            QVERIFY(run.model->decodesSlowly());
            std::atomic<int> checks = 0;
            double reported = 0;
            const Progress progress{[&](const QString&, double done) { reported = done; },
                                    [&] { return ++checks > 100; }};
            Random random(1);
            const auto stopped =
                errorOf([&] { drawRecords(*run.model, 200, {}, random, progress); });
            QVERIFY(stopped && stopped->kind() == Error::Kind::Cancelled);
            QVERIFY(reported < 0.5);
        }
    }

    void nothingIsSpentOnADamagedModelOrAStoppedEncoding() {
        SKIP_WITHOUT_RUNTIME();
        const Scratch scratch;
        const QString name = addEncoder(fixture("formats/1/tiny-autoencoder"));
        const Source source = privateImages(scratch);
        const Request request{.options = {{"encoder", name}}, .force = true};
        const auto stopped = errorOf([&] {
            synthesize(source, request, Ledger(), {{}, [] { return codeCacheBytes() > 0; }});
        });
        QVERIFY(stopped && stopped->kind() == Error::Kind::Cancelled && codeCacheBytes() > 0);
        scratch.write("home/encoders/" + name + "/decoder.onnx", "damaged");
        VERIFY_CONTAINS(refusalOf([&] { synthesize(source, request, Ledger()); }), "checksum");
        QCOMPARE(Ledger().account(source.identity).spent.epsilon, 0.0);
    }
};

QTEST_GUILESS_MAIN(TestPretrained)
#include "tst_pretrained.moc"
