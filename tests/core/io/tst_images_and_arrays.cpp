#include "core/io/arrays/array.h"
#include "core/io/files.h"
#include "core/io/formats.h"
#include "core/io/read.h"
#include "tests/support/support.h"
#include "tests/support/tables.h"

#include <QTest>

#include <cmath>

using namespace understudy;
using namespace understudy::testing;

namespace {

QByteArray contentOf(const QString& name) {
    return readFile(fixture("files/" + name), "fixture");
}

/// How far the middle of any quarter is from what tests/fixtures/files/make.py drew.
int errorOfQuarters(ImageShape shape, std::span<const std::uint8_t> pixels, bool isColour) {
    if (shape != ImageShape{16, 24, isColour ? 3 : 1})
        return 255;
    int worst = 0;
    for (int quarter = 0; quarter < 4; ++quarter) {
        const int pixel = (4 + quarter / 2 * 8) * 24 + 6 + quarter % 2 * 12;
        for (int channel = 0; channel < shape.channels; ++channel) {
            const int colour = quarter == channel || quarter == 3 ? 255 : 0;
            const int expected = isColour ? colour : 85 * quarter;
            worst = std::max(worst, std::abs(pixels[pixel * shape.channels + channel] - expected));
        }
    }
    return worst;
}

void addFixtures(const QStringList& folders) {
    QTest::addColumn<QString>("name");
    for (const QString& folder : folders) {
        for (const QString& name : QDir(fixture("files/" + folder)).entryList(QDir::Files))
            QTest::newRow(qPrintable(name)) << folder + '/' + name;
    }
}

SyntheticStream twoImages(std::vector<ClassLabel> classes) {
    const Domain domain{
        .kind = DataKind::Images, .classes = std::move(classes), .shape = {1, 2, 3}};
    return streamOf(domain,
                    {.size = 2,
                     .pixels = Grid<std::uint8_t>::adopt({1, 2, 3, 4, 5, 6, 9, 8, 7, 6, 5, 4}, 6),
                     .labels = {0, 1}});
}

} // namespace

class ImagesAndArraysTest : public QObject {
    Q_OBJECT

private slots:
    void everyKindOfFileGivesThePicture_data() { addFixtures({"pictures", "dicom"}); }
    void everyKindOfFileGivesThePicture() {
        QFETCH(QString, name);
        const Scratch scratch;
        scratch.write("in/" + name, contentOf(name));
        const Picture picture = readDataset(scratch.path("in")).pictures.at(0);
        const int tolerance = name.contains("jpg") ? 30 : name.contains("jfif") ? 2 : 1;
        VERIFY_NEAR(errorOfQuarters(picture.shape, picture.pixels, name.contains("/colour")), 0,
                    tolerance);
    }

    void cutOffPicturesAreRefused_data() { addFixtures({"pictures", "dicom"}); }
    void cutOffPicturesAreRefused() {
        QFETCH(QString, name);
        const PictureFormat& format = pictureFormat(name.startsWith("dicom") ? "dcm" : "png");
        const QByteArray whole = contentOf(name);
        for (qsizetype size = whole.size() - 4; size >= 0; size -= whole.size() / 7)
            QVERIFY(!refusalOf([&] { format.decode(whole.left(size)); }).isEmpty());
    }

    void framesAreImagesOfOnePerson() {
        const Scratch scratch;
        for (const QString name : {"frames.dcm", "frames-jpeg.dcm", "frames-rle.dcm"})
            scratch.write("in/" + name, contentOf(name));
        const Dataset data = readDataset(scratch.path("in"));
        QCOMPARE(data.size, 6);
        const TextColumn& people = *data.columnNamed(TextColumn::fileOfFrame);
        QCOMPARE(people.codes.toVector(), (std::vector<std::uint32_t>{0, 0, 1, 1, 2, 2}));
        for (std::size_t first = 0; first < data.size; first += 2) {
            const Picture& second = data.pictures[first + 1];
            QCOMPARE(data.pictures[first].pixels.front(), 255);
            VERIFY_NEAR(errorOfQuarters(second.shape, second.pixels, false), 0, 1);
        }
    }

    void damagedCompressionCostsOnlyItsImage() {
        QByteArray content = contentOf("dicom/grey-jpeg.dcm");
        content[content.indexOf("JFIF") + 5] = 99; // A version that makes GDCM abort.
        VERIFY_CONTAINS(refusalOf([&] { pictureFormat("dcm").decode(content); }), "damaged");
    }

    void foldersAreClassesAndSkippedFilesAreListed() {
        const Scratch scratch;
        const QByteArray large = pictureFormat("png").encode(
            {{300, 600, 1}, std::vector<std::uint8_t>(180'000, 50)}, "png");
        QByteArray huge = large;
        huge.replace(16, 8, QByteArray::fromHex("0000800000008000"));
        scratch.write("in/train/cat/a.PNG", large);
        scratch.write("in/train/dog/litter/b.jpg", contentOf("pictures/colour-exif6.jpg"));
        scratch.write("in/test/cat/c.dcm", contentOf("dicom/grey.dcm"));
        scratch.write("in/test/cat/cut.jpg", contentOf("pictures/colour-exif6.jpg").chopped(20));
        scratch.write("in/test/cat/huge.png", huge);
        scratch.write("in/test/Thumbs.db", "x");
        QVERIFY(QFile::link(scratch.path("in"), scratch.path("in/train/loop")));

        const Dataset data = readDataset(scratch.path("in"));
        QCOMPARE(textOf(data), "label|subject / cat| / cat| / dog|litter");
        QCOMPARE(data.labelColumn, "label");
        QCOMPARE(data.pictures[1].shape.toText(), "64x128x1");
        const QString notes = data.notes.join('\n');
        for (const char* part : {"cut.jpg. It is cut off", "huge.png. It has more than 100 million",
                                 "Thumbs.db", "class names, which are published"})
            VERIFY_CONTAINS(notes, part);
        QVERIFY(!notes.contains("CANARY"));

        const Dataset sized = readDataset(scratch.path("in"), {.imageShape = ImageShape{8, 8, 3}});
        QVERIFY(sized.pictures.empty() && sized.pixels.rows() == 3 && sized.pixels.cols() == 192);
        QCOMPARE(sized.pixels(1, 100), 50);

        scratch.write("in/loose.png", large);
        VERIFY_CONTAINS(refusalOf([&] { readDataset(scratch.path("in")); }),
                        "loose.png is in none");
    }

    void labelsTableGivesClassesAndPeople() {
        const Scratch scratch;
        for (const char* name : {"a.png", "b.png", "sub/c.png", "unlisted.png"})
            scratch.write(QString("in/") + name, contentOf("pictures/grey.png"));
        const QString labels = scratch.write(
            "in/list.csv",
            "patient;image;dx\n7;sub\\c.png;ill\n8;b;well\n7;in/a.png;ill\n9;gone.png;ill\n");
        const Dataset data = readDataset(scratch.path("in"));
        QCOMPARE(textOf(data), "patient|label|subject / 7|ill| / 8|well| / 7|ill|sub");
        VERIFY_CONTAINS(data.notes.join(' '), "Skipped unlisted.png");
        VERIFY_CONTAINS(data.notes.join(' '), "name no image, or repeat one: 1");

        const auto readWith = [&](const QByteArray& table) {
            return readDataset(scratch.path("in"), {.labelsFile = scratch.write("l.csv", table)});
        };
        for (const QByteArray name : {"patient_id", "mrn", "NHS number", "caseNo", "StudyUID"}) {
            const Dataset people = readWith("file," + name + "\na.png,1\nb.png,2\n");
            QCOMPARE(people.labelColumn, "");
            QCOMPARE(people.columns.at(0).name, name);
        }
        QCOMPARE(readWith("file,fluid\na.png,1\nb.png,2\n").labelColumn, "label");
        VERIFY_CONTAINS(refusalOf([&] { readWith("file,age,sex\na.png,1,F\n"); }), "age, sex");
        VERIFY_CONTAINS(refusalOf([&] { readWith("file,label\nx.png,1\n"); }), "No column");
        QVERIFY(inputFiles(scratch.path("in"), {.labelsFile = labels}).contains(labels));
    }

    void folderWithoutImagesIsRefused() {
        const Scratch scratch;
        const QString single = scratch.write("in/a.png", "not a picture");
        VERIFY_CONTAINS(refusalOf([&] { readDataset(scratch.path("in")); }), "no image");
        VERIFY_CONTAINS(refusalOf([&] { readDataset(single); }), "single image");
    }

    void pngFolderIsSafeAndReadsBack() {
        const Scratch scratch;
        const SyntheticStream stream = twoImages({{"../a"}, {"=./A"}});
        writeSynthetic(scratch.path("out"), twoImages({{"old"}, {"older"}}));
        writeSynthetic(scratch.path("out/"), stream);
        QCOMPARE(QDir(scratch.path("out")).entryList(QDir::Dirs | QDir::NoDotAndDotDot),
                 (QStringList{"___a", "___A_2"}));
        const Dataset data = readDataset(scratch.path("out"));
        QCOMPARE(textOf(data), "label|subject / =./A|___A_2 / ../a|___a");
        QCOMPARE(data.pictures[0].pixels, (std::vector<std::uint8_t>{9, 8, 7, 6, 5, 4}));

        scratch.write("out/___a/mine.png", "x");
        scratch.write("other/labels.csv", "x");
        for (const char* name : {"out", "other"})
            VERIFY_CONTAINS(
                refusalOf([&] { checkOutput(scratch.path(name), DataKind::Images, {}); }),
                "did not write");
    }

    void everyKindOfArrayGivesThePicture_data() { addFixtures({"arrays"}); }
    void everyKindOfArrayGivesThePicture() {
        QFETCH(QString, name);
        const Dataset data = readDataset(fixture("files/" + name));
        QCOMPARE(textOf(data), "label / 7 / 1");
        QCOMPARE(errorOfQuarters(data.shape.value_or(ImageShape()), data.pixels.row(1),
                                 name.contains("colour")),
                 0);
    }

    void anArraysImagesShareOneScale() {
        const Scratch scratch;
        const auto read = [&](std::size_t dim, std::size_t bright) {
            std::vector<std::uint16_t> peaks(dim, 4080);
            peaks.resize(dim + bright, 4335);
            const std::string items(reinterpret_cast<const char*>(peaks.data()), 2 * peaks.size());
            const std::string content = npyHeader("u2", {peaks.size(), 1, 1}) + items;
            return readDataset(scratch.write("a.npy", QByteArray::fromStdString(content))).pixels;
        };
        QVERIFY(read(1, 1)(0, 0) == 64 && read(1, 1)(1, 0) == 67);
        // One image is clipped, and changes no other.
        QVERIFY(read(99, 1)(0, 0) == 254 && read(99, 1)(99, 0) == 255);
        VERIFY_CONTAINS(refusalOf([&] { read(95, 5); }), "no one usual range");
    }

    void labelsOfSeveralClassesAreRefused() {
        const Scratch scratch;
        const QString path =
            scratch.write("a.npy", QByteArray::fromStdString(npyHeader("u1", {2, 2}) + "abcd"));
        for (const char* marks : {"010000 010100", "010000 000000"}) {
            scratch.write("a_labels.npy", QByteArray::fromStdString(npyHeader("u1", {2, 3})) +
                                              QByteArray::fromHex(marks));
            VERIFY_CONTAINS(refusalOf([&] { readDataset(path); }), "Row 2 of the labels");
        }
    }

    void vectorsFindTheirLabels() {
        const Scratch scratch;
        const QString path = fixture("files/X_train.npy");
        const Dataset data = readDataset(path);
        QCOMPARE(textOf(data), "label / Köln / Zürich");
        QVERIFY(data.kind == DataKind::Vectors && data.features(0, 1) == -2);
        QVERIFY(data.features(1, 0) == 4 && std::isnan(data.features(1, 2)));
        QCOMPARE(inputFiles(path).size(), 2);

        ReadOptions options{.labelsFile = scratch.write("l.csv", "person,kind\n5,x\n5,y\n")};
        QCOMPARE(textOf(readDataset(path, options)), "person|label / 5|x / 5|y");
        options.labelsFile = scratch.write("l.csv", "label\n1\n");
        VERIFY_CONTAINS(refusalOf([&] { readDataset(path, options); }), "1 labels for 2");
    }

    void idxFindsItsLabels() {
        const Scratch scratch;
        const QByteArray images =
            QByteArray::fromHex("00000803 00000002 00000001 00000002 01020304");
        const QString path = scratch.write("t-images-idx3-ubyte", images);
        scratch.write("t-labels-idx1-ubyte", QByteArray::fromHex("00000801 00000002 0905"));
        const Dataset data = readDataset(path);
        QCOMPARE(textOf(data), "label / 9 / 5");
        QVERIFY(data.shape == (ImageShape{1, 2, 1}) && data.pixels(1, 1) == 4);
        scratch.write("t-images-idx3-ubyte", images.chopped(1));
        VERIFY_CONTAINS(refusalOf([&] { readDataset(path); }), "cut off");
    }

    void badArraysAreRefused() {
        const Scratch scratch;
        const auto refusal = [&](const std::vector<std::size_t>& shape, const char* items) {
            const QByteArray content = QByteArray::fromStdString(npyHeader("u1", shape) + items);
            return refusalOf([&] { readDataset(scratch.write("a.npy", content)); });
        };
        VERIFY_CONTAINS(refusal({0, 5}, ""), "empty");
        VERIFY_CONTAINS(refusal({3}, "abc"), "neither images nor vectors");
        VERIFY_CONTAINS(refusal({1 << 20, 1 << 10}, "abc"), "cut off");
        VERIFY_CONTAINS(refusal({std::size_t{1} << 32, std::size_t{1} << 32}, ""), "16 GB");
        VERIFY_CONTAINS(refusalOf([] { readDataset(fixture("files/objects.npz")); }), "objects");
    }

    void npzKeepsValuesAndNamesOfClasses() {
        const Scratch scratch;
        const QString path = scratch.path("out.npz");
        for (const std::vector<ClassLabel>& classes : {std::vector<ClassLabel>{{"7", 7}, {"3", 3}},
                                                       {{"cat", 0}, {"Köln", 1}},
                                                       {{"ill", 1}, {"well", -1}},
                                                       {{"far", 1LL << 40}, {"0", 0}}}) {
            writeSynthetic(path, twoImages(classes));
            const Dataset data = readDataset(path);
            QCOMPARE(textOf(data), "label / " + classes[0].key() + " / " + classes[1].key());
            QVERIFY(data.shape == (ImageShape{1, 2, 3}) && data.pixels(1, 0) == 9);
        }
        const Records vectors{.size = 1, .features = Matrix::adopt({0.5F, -1}, 2)};
        writeSynthetic(path,
                       streamOf({.kind = DataKind::Vectors, .dimension = 2}, vectors, 70'000));
        const Dataset data = readDataset(path);
        QVERIFY(data.size == 70'000 && data.labelColumn.isEmpty());
        QCOMPARE(data.features(69'999, 1), -1.0F);
    }
};

QTEST_GUILESS_MAIN(ImagesAndArraysTest)
#include "tst_images_and_arrays.moc"
