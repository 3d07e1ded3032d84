#include "core/data/row_encoding.h"
#include "core/encoders/encoder.h"
#include "core/encoders/private_pca.h"
#include "core/numeric/neighbours.h"
#include "tests/support/support.h"

#include <QTest>

#include <algorithm>
#include <cmath>

using namespace understudy;

namespace {

Grid<std::uint8_t> randomImages(std::size_t count, ImageShape shape) {
    Random random(1);
    Grid<std::uint8_t> images(count, shape.values());
    for (std::uint8_t& pixel : images.values())
        pixel = static_cast<std::uint8_t>(random.below(256));
    return images;
}

/// 20,000 vectors about 50, with standard deviations 6, 3 and then 1.
std::shared_ptr<Dataset> stretchedVectors(std::size_t width) {
    auto data = std::make_shared<Dataset>();
    data->kind = DataKind::Vectors;
    data->size = 20000;
    data->features = Matrix(data->size, width);
    Random random(2);
    for (std::size_t i = 0; i < data->size; ++i) {
        for (std::size_t j = 0; j < width; ++j)
            data->features(i, j) = static_cast<float>(50 + (j < 2 ? 6 >> j : 1) * random.normal());
    }
    return data;
}

} // namespace

class TestEncoders : public QObject {
    Q_OBJECT

private slots:
    void wholeCodesDecodeExactly_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<int>("channels");
        QTest::newRow("grey dct") << "dct" << 1;
        QTest::newRow("colour dct") << "dct" << 3;
        QTest::newRow("colour pixels") << "pixels" << 3;
    }
    void wholeCodesDecodeExactly() {
        QFETCH(QString, name);
        QFETCH(int, channels);
        const ImageShape shape{7, 12, channels};
        const auto codec = findEncoder(name).open(shape);
        QCOMPARE(codec->width(), shape.values());
        const Grid<std::uint8_t> images = randomImages(9, shape);
        Matrix codes(9, codec->width());
        Matrix decoded(9, shape.values());
        codec->encode(images, codes);
        codec->decode(codes, decoded);
        for (std::size_t i = 0; i < decoded.values().size(); ++i)
            VERIFY_NEAR(255 * decoded.values()[i], images.values()[i], 0.01);
        VERIFY_NEAR(squaredDistance(codes.row(0), codes.row(1)),
                    squaredDistance(decoded.row(0), decoded.row(1)), 1e-3);

        Matrix alone(1, codec->width());
        codec->encode(images.view().slice(7, 8), alone);
        QVERIFY(std::ranges::equal(alone.values(), codes.row(7)));
    }

    void largeImagesGetShortCodesThatKeepAFlatColour() {
        const ImageShape shape{301, 200, 3};
        Grid<std::uint8_t> image(1, shape.values());
        for (std::size_t i = 0; i < shape.values(); ++i)
            image(0, i) = static_cast<std::uint8_t>(51 * (1 + i % 3));
        for (const char* name : {"dct", "pixels"}) {
            const auto codec = findEncoder(name).open(shape);
            QVERIFY(codec->width() <= 4096);
            QCOMPARE(findEncoder(name).open(shape, codec->width())->width(), codec->width());
            Matrix code(1, codec->width());
            Matrix decoded(1, shape.values());
            codec->encode(image, code);
            codec->decode(code, decoded);
            VERIFY_NEAR(decoded(0, 0), 0.2, 1e-3);
            VERIFY_NEAR(decoded(0, shape.values() - 1), 0.6, 1e-3);
        }
    }

    void aScatteringCodeDependsOnItsImageAlone_data() {
        QTest::addColumn<QString>("size");
        QTest::addColumn<int>("asked");
        QTest::addColumn<int>("width");
        QTest::newRow("grey") << "28x28x1" << 0 << 81 * 49;
        QTest::newRow("colour") << "32x32x3" << 0 << 115 * 64;
        QTest::newRow("large and narrow") << "90x45x3" << 300 << 300;
        QTest::newRow("one pixel") << "1x1x1" << 9999 << 81 * 4;
    }
    void aScatteringCodeDependsOnItsImageAlone() {
        QFETCH(QString, size);
        QFETCH(int, asked);
        QFETCH(int, width);
        const ImageShape shape = ImageShape::fromText(size).value_or(ImageShape{});
        const auto codec = findEncoder("scattering").open(shape, asked);
        QCOMPARE(codec->width(), static_cast<std::size_t>(width));
        const Grid<std::uint8_t> images = randomImages(11, shape);
        const Matrix codes = encodeAll(*codec, images);
        for (std::size_t i = 0; i < images.rows(); ++i) {
            const Matrix alone = encodeAll(*codec, images.view().slice(i, i + 1));
            QVERIFY(std::ranges::equal(alone.values(), codes.row(i)));
        }
    }

    void scatteringTellsAnglesApartButNotSmallShifts() {
        const ImageShape shape{28, 28, 1};
        Grid<std::uint8_t> bars(3, shape.values());
        for (int i = 4; i < 24; ++i) {
            bars(0, 28 * i + 13) = 255;
            bars(1, 28 * i + 14) = 255;
            bars(2, 28 * 13 + i) = 255;
        }
        const Encoder& encoder = findEncoder("scattering");
        const Matrix codes = encodeAll(*encoder.open(shape), bars);
        const double turned = squaredDistance(codes.row(0), codes.row(2));
        QVERIFY(squaredDistance(codes.row(0), codes.row(1)) < 0.1 * turned);
        VERIFY_NEAR(squaredLength(codes.row(0)) / 3969, 0.9, 0.1);
        // Narrow codes are a rotation of the whole one, cut short.
        const Matrix rotated = encodeAll(*encoder.open(shape, 3968), bars);
        VERIFY_NEAR(squaredDistance(rotated.row(0), rotated.row(2)) / turned, 1, 1e-3);
    }

    void anUnknownEncoderIsRefused() {
        VERIFY_CONTAINS(testing::refusalOf([] { findEncoder("clip"); }), "dct, pixels");
    }

    void privatePcaFindsTheAxesAndTheirVariances() {
        constexpr std::size_t width = 24;
        const Plan plan(Budget(1), {}, Accounting::Gaussian, {{"mean", 1}, {"axes", 3}});
        Curator curator(stretchedVectors(width), Clearance::forPractice(plan, 1));
        const PerRecord<float> vectors = curator.features();
        const Group all = locate(curator, curator.claim("mean"), vectors,
                                 {std::vector<float>(width), 20000, 300});
        VERIFY_NEAR(all.centre[5], 50, 0.1);
        const PrincipalAxes found = privatePca(curator, curator.claim("axes"), vectors, all, 2);
        QVERIFY(std::abs(found.subspace.axes(0, 0)) > 0.99);
        QVERIFY(std::abs(found.subspace.axes(1, 1)) > 0.99);
        VERIFY_NEAR(found.variances[0], 36, 3.6);
        VERIFY_NEAR(squaredLength(found.subspace.remainder.values()), 22, 3);
    }

    void tableRowsSurviveTheirEncoding() {
        Domain domain;
        domain.columns = {{.name = "n", .type = ColumnType::Integer, .min = -5, .max = 20},
                          {.name = "id", .type = ColumnType::Identifier},
                          {.name = "c", .values = {"a", "b", "c"}, .nullable = false}};
        const RowEncoding encoding(domain);
        QCOMPARE(encoding.width(), 5U);
        const Records records{3, {{-5, NAN, 17}, {}, {2, 0, 1}}};
        const Matrix vectors = encoding.encode(records);
        for (std::size_t i = 0; i < 3; ++i)
            QVERIFY(squaredDistance(vectors.row(i), encoding.centre()) <=
                    std::pow(encoding.radius(), 2) + 1e-6);
        const Records back = encoding.decode(vectors);
        QCOMPARE(back.columns[0][2], 17.0);
        QVERIFY(std::isnan(back.columns[0][1]));
        QCOMPARE(back.columns[2], records.columns[2]);
        QCOMPARE(encoding.decode(Matrix::adopt({9, 0, 0, 0, 0}, 5)).columns[0][0], 20.0);
        QCOMPARE(RowEncoding(domain, 2).width(), 2U);
    }
};

QTEST_GUILESS_MAIN(TestEncoders)
#include "tst_encoders.moc"
