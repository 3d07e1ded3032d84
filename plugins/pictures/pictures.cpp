#include "core/io/formats.h"
#include "core/io/images/pixels.h"
#include "plugins/pictures/probe.h"
#include "plugins/pictures/tiff.h"

#include <QObject>

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace understudy {
namespace {

template <class T>
std::span<T> valuesOf(const cv::Mat& image) {
    expect(image.isContinuous(), "an image without gaps");
    return {reinterpret_cast<T*>(image.data), image.total() * image.channels()};
}

cv::Mat asBytes(const cv::Mat& image, double white) {
    cv::Mat samples;
    if (white > 0) {
        image.convertTo(samples, CV_8U, 255 / white);
        return samples;
    }
    if (image.depth() == CV_8U)
        return image;
    image.convertTo(samples, CV_32F);
    cv::Mat bytes(image.size(), CV_8UC(image.channels()));
    scaleSamples(valuesOf<const float>(samples), image.depth() >= CV_32F,
                 valuesOf<std::uint8_t>(bytes));
    return bytes;
}

cv::Mat withoutAlpha(const cv::Mat& image) {
    if (image.channels() % 2 == 1)
        return image;
    cv::Mat flat(image.size(), CV_8UC(image.channels() - 1));
    flattenAlpha(valuesOf<const std::uint8_t>(image), image.channels(),
                 valuesOf<std::uint8_t>(flat));
    return flat;
}

/// EXIF's codes 2 to 4 are flips, and 5 to 8 are the same after a transposition.
cv::Mat upright(const cv::Mat& image, int orientation) {
    cv::Mat result = orientation > 4 ? cv::Mat(image.t()) : image;
    constexpr std::array<int, 3> flipCodes{1, -1, 0};
    if (const int flip = (orientation - 1) % 4; flip > 0)
        cv::flip(result, result, flipCodes[flip - 1]);
    return result;
}

/// OpenCV keeps blue first.
cv::Mat withColoursSwapped(const cv::Mat& image) {
    if (image.channels() == 1)
        return image;
    cv::Mat swapped;
    cv::cvtColor(image, swapped, cv::COLOR_BGR2RGB);
    return swapped;
}

Picture pictureOf(const cv::Mat& image) {
    const auto pixels = valuesOf<const std::uint8_t>(image);
    return {{image.rows, image.cols, image.channels()}, {pixels.begin(), pixels.end()}};
}

} // namespace

/// The everyday image formats, through OpenCV and libtiff.
class PicturesPlugin : public QObject, public PictureFormat {
    Q_OBJECT
    Q_PLUGIN_METADATA(IID "org.understudy.PictureFormat/1" FILE "pictures.json")
    Q_INTERFACES(understudy::PictureFormat)

public:
    PicturesPlugin() { cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT); }

    Picture decode(const QByteArray& content) const override {
        const std::string_view bytes(content.constData(), content.size());
        if (isTiff(bytes)) {
            TiffPage page = decodeTiff(bytes);
            const ImageShape shape = page.picture.shape;
            return pictureOf(
                upright(cv::Mat(page.picture.pixels).reshape(shape.channels, shape.height),
                        page.orientation));
        }
        const PictureFacts facts = probePicture(bytes);
        checkPictureSize(facts.height, facts.width);
        try {
            const cv::Mat stored =
                cv::imdecode(cv::_InputArray(reinterpret_cast<const uchar*>(content.constData()),
                                             static_cast<int>(content.size())),
                             cv::IMREAD_UNCHANGED);
            if (stored.empty())
                throw damagedPicture();
            return pictureOf(withColoursSwapped(
                upright(withoutAlpha(asBytes(stored, facts.white)), facts.orientation)));
        } catch (const cv::Exception&) {
            throw damagedPicture();
        }
    }

    QByteArray encode(const Picture& picture, const QString& extension) const override {
        const cv::Mat image =
            cv::Mat(picture.pixels).reshape(picture.shape.channels, picture.shape.height);
        const std::string suffix = '.' + extension.toStdString();
        std::vector<uchar> bytes;
        if (!cv::haveImageWriter(suffix) || !cv::imencode(suffix, withColoursSwapped(image), bytes))
            return {};
        return {reinterpret_cast<const char*>(bytes.data()), static_cast<qsizetype>(bytes.size())};
    }
};

} // namespace understudy

#include "pictures.moc"
