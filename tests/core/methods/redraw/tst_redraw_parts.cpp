// The canvas, the law of intensities and the patch features, each against its definition.

#include "core/methods/redraw/canvas.h"
#include "core/methods/redraw/intensity_law.h"
#include "core/methods/redraw/patch_features.h"
#include "core/numeric/linalg.h"
#include "tests/support/support.h"

#include <QTest>

#include <algorithm>
#include <cmath>

using namespace understudy;
using namespace understudy::redraw;

namespace {

std::vector<std::uint8_t> anyImage(ImageShape shape, Random& random) {
    std::vector<std::uint8_t> image(shape.values());
    std::ranges::generate(image, [&] { return static_cast<std::uint8_t>(random.below(256)); });
    return image;
}

void forEachPlace(ImageShape shape, const std::function<void(Canvas::Place)>& visit) {
    for (int i = 0; i < static_cast<int>(shape.values()); ++i)
        visit({i / shape.width / shape.height, i / shape.width % shape.height, i % shape.width});
}

} // namespace

class RedrawPartsTest : public QObject {
    Q_OBJECT

    static void addShapes() {
        QTest::addColumn<QString>("size");
        for (const char* size : {"1x1x1", "1x9x3", "7x10x1", "6x5x3", "45x41x1"})
            QTest::newRow(size) << size;
    }

    static ImageShape fetchShape() {
        QFETCH(QString, size);
        return ImageShape::fromText(size).value();
    }

private slots:
    void aContextHoldsNothingThatIsNotDrawnYet_data() { addShapes(); }
    void aContextHoldsNothingThatIsNotDrawnYet() {
        const ImageShape shape = fetchShape();
        Random random(1);
        const std::vector<std::uint8_t> image = anyImage(shape, random);
        Canvas whole(shape);
        whole.start(image, random);
        Canvas growing = whole;
        forEachPlace(shape, [&](Canvas::Place place) { growing.draw(place, 77); });
        std::vector<float> taught(Canvas::contextWidth(shape), NAN);
        std::vector<float> seen = taught;
        int differing = 0;
        forEachPlace(shape, [&](Canvas::Place place) {
            const bool same = whole.describe(place, taught) == growing.describe(place, seen);
            differing += same && taught == seen ? 0 : 1;
            growing.draw(place, whole.intensity(place));
        });
        QCOMPARE(differing, 0);
        std::vector<std::uint8_t> drawn(image.size());
        growing.copyTo(drawn);
        QVERIFY(drawn == image);
    }

    void aContextDoesNotDependOnTheImageBefore_data() { addShapes(); }
    void aContextDoesNotDependOnTheImageBefore() {
        const ImageShape shape = fetchShape();
        Random random(2);
        Canvas fresh(shape);
        Canvas used(shape);
        used.start(anyImage(shape, random), random);
        const std::vector<std::uint8_t> image = anyImage(shape, random);
        Random twin = random;
        fresh.start(image, random);
        used.start(image, twin);
        std::vector<float> first(Canvas::contextWidth(shape));
        std::vector<float> second = first;
        int differing = 0;
        forEachPlace(shape, [&](Canvas::Place place) {
            fresh.describe(place, first);
            used.describe(place, second);
            differing += first == second ? 0 : 1;
        });
        QCOMPARE(differing, 0);
    }

    void intensitiesAreDrawnByTheLawThatIsLearned() {
        constexpr int draws = 40'000;
        constexpr int suggested = 40;
        Random random(3);
        std::vector<float> scores(intensityBins);
        std::vector<float> slopes(intensityBins);
        random.fillNormal(scores);
        std::vector<double> shares(256);
        for (int i = 0; i < draws; ++i)
            shares[drawIntensity(scores, suggested, 1, random)] += 1.0 / draws;
        double total = 0;
        for (int intensity = 0; intensity < 256; ++intensity) {
            const double chance = intensityLoss(scores, suggested, intensity, slopes);
            total += chance;
            VERIFY_NEAR(shares[intensity], chance, 5 * std::sqrt(chance / draws)); // Five errors.
        }
        VERIFY_NEAR(total, 1, 1e-4);
        for (const int intensity : {0, 43, 255}) {
            const double chance = intensityLoss(scores, suggested, intensity, slopes);
            for (std::size_t bin = 0; bin < intensityBins; ++bin) {
                std::vector<float> moved = scores;
                std::vector<float> unused(intensityBins);
                moved[bin] += 0.02F;
                const double after = intensityLoss(moved, suggested, intensity, unused);
                VERIFY_NEAR(std::log(chance / after) / 0.02, slopes[bin], 0.01);
            }
        }
    }

    void featuresPullBackAsTheyChange_data() { addShapes(); }
    void featuresPullBackAsTheyChange() {
        const ImageShape shape = fetchShape();
        Random random(4);
        const auto images = Grid<std::uint8_t>::adopt(anyImage(shape, random), shape.values());
        const PatchFeatures features(shape, PatchFeatures::chooseFilters(shape, images, random));
        std::vector<float> weights(features.width());
        random.fillNormal(weights);
        const std::vector<float> image = PatchFeatures::centred(images.row(0));
        PatchFeatures::Trace trace;
        std::vector<float> values(features.width());
        std::vector<float> slopes(image.size());
        features.measure(image, trace, values);
        features.pullBack(trace, weights, slopes);
        const double length = std::sqrt(dot(slopes, slopes));
        const auto scoreAt = [&](double step) {
            std::vector<float> moved = image;
            for (std::size_t i = 0; i < moved.size(); ++i)
                moved[i] += static_cast<float>(step * slopes[i] / length);
            features.measure(moved, trace, values);
            return dot(values, weights);
        };
        VERIFY_NEAR((scoreAt(1e-3) - scoreAt(-1e-3)) / 2e-3, length, 0.03 * length);
    }
};

QTEST_GUILESS_MAIN(RedrawPartsTest)
#include "tst_redraw_parts.moc"
