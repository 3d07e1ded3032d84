#include "core/encoders/pretrained/catalogue.h"

#include "core/base/error.h"
#include "core/encoders/pretrained/autoencoder.h"
#include "core/encoders/pretrained/code_cache.h"
#include "core/encoders/pretrained/dinov2.h"
#include "core/encoders/pretrained/network_codec.h"
#include "core/io/files.h"
#include "core/io/staging_folder.h"

#include <QDateTime>
#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QUrl>

#include <map>
#include <mutex>

namespace understudy {
namespace {

QString encodersFolder() {
    return homeFolder() + "/encoders";
}

QFileInfoList filesIn(const QString& folder) {
    return QDir(folder).entryInfoList(QDir::Files, QDir::Name);
}

Error unusable(const QString& name, const Error& error) {
    return badInput(phrase("The encoder %1 cannot be used. %2", name, error.cause()),
                    error.remedy());
}

class InstalledEncoder final : public Encoder {
public:
    explicit InstalledEncoder(QString folder) : m_folder(std::move(folder)) {}

    EncoderInfo info() const override {
        EncoderInfo info{.name = QFileInfo(m_folder).fileName(), .pretrained = true};
        try {
            const Manifest manifest = Manifest::read(m_folder);
            info.summary = manifest.description;
            info.decodes = manifest.decoder.has_value();
        } catch (const Error& error) {
            info.summary = error.cause();
        }
        return info;
    }

    void check() const override { (void)networks(true); }
    QString fingerprint() const override { return networks(false)->fingerprint; }

    std::unique_ptr<ImageCodec> open(ImageShape shape, std::size_t) const override {
        const std::shared_ptr<const Networks> loaded = networks(false);
        const QStringList identity{loaded->fingerprint, modelHost().version(), shape.toText()};
        return withCodeCache(networkCodec(loaded, shape), identity.join(' ').toUtf8());
    }

    void forget() {
        const std::scoped_lock lock(m_mutex);
        m_networks.reset();
    }

private:
    /// Only check() looks at the files again, so what passed it cannot fail after the charge.
    std::shared_ptr<const Networks> networks(bool current) const {
        const std::scoped_lock lock(m_mutex);
        if (m_networks && !current)
            return m_networks;
        QStringList stamp;
        for (const QFileInfo& file : filesIn(m_folder))
            stamp << file.fileName() << QString::number(file.size())
                  << file.lastModified().toString(Qt::ISODateWithMs);
        try {
            if (!m_networks || stamp != m_stamp)
                m_networks = Networks::load(m_folder);
        } catch (const Error& error) {
            throw unusable(QFileInfo(m_folder).fileName(), error);
        }
        m_stamp = stamp;
        return m_networks;
    }

    QString m_folder;
    mutable std::mutex m_mutex;
    mutable std::shared_ptr<const Networks> m_networks;
    mutable QStringList m_stamp;
};

InstalledEncoder& encoderIn(const QString& folder) {
    static std::mutex mutex;
    // Never destroyed, since the runtime's library may be gone by then.
    static auto& known = *new std::map<QString, InstalledEncoder>;
    const std::scoped_lock lock(mutex);
    return known.try_emplace(folder, folder).first->second;
}

bool isEncoderName(const QString& name) {
    return QRegularExpression(R"(\A[A-Za-z0-9][A-Za-z0-9._-]{0,63}\z)").match(name).hasMatch();
}

/// With the user name and password that HF_ENDPOINT may hold, so never for people to read.
QUrl hubUrl() {
    const QString mirror = qEnvironmentVariable("HF_ENDPOINT").remove(QRegularExpression("/+$"));
    const QUrl url(mirror.isEmpty() ? "https://huggingface.co" : mirror);
    // Without a scheme, or with a bare "/" or "#" in it, a password would pass for another part.
    const bool isSound = (!url.host().isEmpty() || url.isLocalFile()) &&
                         !url.toString(QUrl::RemoveUserInfo).contains('@');
    return isSound ? url : QUrl();
}

void requireFreeName(const QString& name) {
    if (!isEncoderName(name))
        throw badInput(phrase("An encoder cannot be called \"%1\".", name),
                       phrase("Name its folder with letters, digits, dots and hyphens."));
    const bool taken = std::ranges::any_of(
        allEncoders(), [&](const Encoder* encoder) { return encoder->info().name == name; });
    if (taken || QStringList{"pca", "auto", "none"}.contains(name))
        throw badInput(phrase("The name %1 is taken by another encoder.", name),
                       phrase("Remove that one first, or use another name."));
}

/// Has `fill` write an encoder's files to a hidden folder, which gets its name once they run.
void install(const QString& name, const std::function<void(const QString&)>& fill) {
    QDir().mkpath(encodersFolder());
    const StagingFolder staging(encodersFolder() + '/' + name);
    const QString folder = staging.filePath(name);
    const auto require = [](bool done) {
        if (!done)
            throw failure(phrase("Cannot write to %1.", encodersFolder()),
                          phrase("Check its permissions and the free space."));
    };
    require(QDir().mkdir(folder));
    fill(folder);
    try {
        (void)Networks::load(folder);
    } catch (const Error& error) {
        throw unusable(name, badInput(QString(error.cause()).remove(folder + '/'), error.remedy()));
    }
    require(QDir().rename(folder, encodersFolder() + '/' + name));
}

/// Returns the manifest's fields for it.
QJsonObject writeModel(const QString& folder, const QString& file, const QByteArray& model) {
    writeFile(folder + '/' + file, model);
    return {{"model", file}, {"sha256", sha256Of(model)}};
}

QJsonObject writeDinov2(const QString& folder, const CatalogueEntry& entry,
                        const QByteArray& weights) {
    QJsonObject json =
        writeModel(folder, "model.onnx", dinov2ToOnnx(weights, entry.heads, entry.side));
    json["mean"] = QJsonArray{0.485, 0.456, 0.406};
    json["std"] = QJsonArray{0.229, 0.224, 0.225};
    json["batch"] = entry.side < 200 ? 4 : 1;
    if (entry.resize > 0)
        json["resize"] = entry.resize;
    return json;
}

QJsonObject writeAutoencoder(const QString& folder, const CatalogueEntry& entry,
                             const QByteArray& weights) {
    const AutoencoderModels models = autoencoderToOnnx(weights, entry.heads, entry.side);
    QJsonObject json = writeModel(folder, "model.onnx", models.encoder);
    json["decoder"] = writeModel(folder, "decoder.onnx", models.decoder);
    json["mean"] = 0.5;
    json["std"] = 0.5;
    return json;
}

} // namespace

std::vector<CatalogueEntry> encoderCatalogue() {
    const CatalogueEntry small{
        .path = "facebook/dinov2-small/resolve/ed25f3a31f01632728cabb09d1542f84ab7b0056/"
                "model.safetensors",
        .bytes = 88'249'960,
        .sha256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        .heads = 6};
    const CatalogueEntry base{
        .path = "facebook/dinov2-base/resolve/f9e44c814b77203eaa57a6bdbbd535f21ede1415/"
                "model.safetensors",
        .bytes = 346'345'912,
        .sha256 = "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
        .heads = 12};
    const CatalogueEntry autoencoder{
        .path = "stabilityai/sd-vae-ft-mse/resolve/31f26fdeee1355a5c34592e401dd41e45d25a493/"
                "diffusion_pytorch_model.safetensors",
        .bytes = 334'643'276,
        .sha256 = "a1d993488569e928462932c8c38a0760b874d166399b14414135bd9c42df5815",
        .heads = 32,
        .family = CatalogueEntry::Family::Autoencoder};
    const auto sized = [](CatalogueEntry entry, const char* name, int side, int resize,
                          const QString& summary) {
        entry.name = name;
        entry.summary = summary;
        entry.side = side;
        entry.resize = resize;
        return entry;
    };
    return {
        sized(
            small, "dinov2-small-168", 168, 0,
            phrase(
                "Meta's DINOv2 ViT-S/14 at 168 pixels: the choice for small images. Apache 2.0.")),
        sized(small, "dinov2-small", 224, 256,
              phrase("Meta's DINOv2 ViT-S/14 at 224 pixels, as published. Apache 2.0.")),
        sized(base, "dinov2-base", 224, 256,
              phrase("Meta's DINOv2 ViT-B/14 at 224 pixels: the largest and slowest. Apache 2.0.")),
        sized(autoencoder, "sd-vae-64", 64, 0,
              phrase("Stable Diffusion's autoencoder at 64 pixels, with its decoder. MIT."))};
}

CatalogueEntry catalogueEntry(const QString& name) {
    QStringList names;
    for (const CatalogueEntry& entry : encoderCatalogue()) {
        if (entry.name == name)
            return entry;
        names << entry.name;
    }
    throw badInput(phrase("The catalogue has no encoder \"%1\".", name),
                   phrase("Choose one of: %1.", names.join(", ")));
}

QString hubAddress() {
    return hubUrl().toString(QUrl::RemoveUserInfo);
}

void fetchEncoder(const CatalogueEntry& entry, const Progress& progress) {
    const ModelHost& host = modelHost();
    requireFreeName(entry.name);
    if (hubUrl().isEmpty())
        throw badInput(
            phrase("HF_ENDPOINT is no address of a server."),
            phrase(
                "Write it as https://HOST, with any odd character of a password percent-encoded."));

    install(entry.name, [&](const QString& folder) {
        const QString url = hubUrl().toString(QUrl::FullyEncoded) + '/' + entry.path;
        const QByteArray weights = host.download(url, entry.bytes, progress.part(0, 0.85));
        progress.report(phrase("Checking the model"), 0.85);
        if (weights.size() < entry.bytes)
            throw failure(phrase("The download from %1 ended after %2 of %3 bytes.", hubAddress(),
                                 weights.size(), entry.bytes),
                          phrase("Try again. A proxy or a login page may be in the way."));
        if (weights.size() != entry.bytes || sha256Of(weights) != entry.sha256)
            throw failure(phrase("What came from %1 is not the expected model: its checksum "
                                 "differs.",
                                 hubAddress()),
                          phrase("Try again. A proxy or a login page may be in the way."));
        progress.report(phrase("Preparing the model"), 0.9);
        QJsonObject manifest = entry.family == CatalogueEntry::Family::Dinov2
                                   ? writeDinov2(folder, entry, weights)
                                   : writeAutoencoder(folder, entry, weights);
        progress.checkpoint();
        manifest["format"] = 1;
        manifest["description"] = entry.summary;
        manifest["size"] = entry.side;
        writeFile(folder + '/' + manifestName, QJsonDocument(manifest).toJson());
        progress.report(phrase("Trying the model"), 0.95);
    });
}

QString addEncoder(const QString& folder) {
    if (!QFileInfo(folder).isDir())
        throw badInput(phrase("%1 is not a folder.", folder),
                       phrase("Give the folder that holds the model and its %1.", manifestName));
    const Manifest manifest = Manifest::read(folder);
    QString name = QDir(QDir(folder).absolutePath()).dirName();
    requireFreeName(name);
    QStringList files{manifestName, manifest.encoder.file};
    if (manifest.decoder)
        files << manifest.decoder->file;
    install(name, [&](const QString& target) {
        for (const QString& file : files)
            writeFile(target + '/' + file, readFile(QDir(folder).filePath(file), phrase("model")));
    });
    return name;
}

void removeEncoder(const QString& name) {
    const QString folder = encodersFolder() + '/' + name;
    if (!isEncoderName(name) || !QFileInfo(folder).isDir())
        throw badInput(phrase("No encoder \"%1\" was fetched or added.", name),
                       phrase("`understudy-cli encoders` lists them."));
    // A link is removed, and never what it leads to.
    if (!(QFileInfo(folder).isSymLink() ? QFile::remove(folder) : QDir(folder).removeRecursively()))
        throw failure(phrase("Cannot remove %1.", folder), phrase("Check its permissions."));
    encoderIn(folder).forget();
}

std::vector<const Encoder*> installedEncoders() {
    std::vector<const Encoder*> encoders;
    try {
        const QDir all(encodersFolder());
        for (const QString& name : all.entryList(QDir::Dirs, QDir::Name)) {
            if (isEncoderName(name))
                encoders.push_back(&encoderIn(all.filePath(name)));
        }
    } catch (const Error&) {
        return {}; // There is no home folder, which the built-in encoders do not need.
    }
    return encoders;
}

QString EncoderListing::status() const {
    if (state == State::BuiltIn)
        return phrase("built in");
    return state == State::Installed ? phrase("installed, %1", megabytesText(bytes))
                                     : phrase("to fetch, %1", megabytesText(bytes));
}

std::vector<EncoderListing> listEncoders() {
    std::vector<EncoderListing> list;
    const std::vector<const Encoder*> installed = installedEncoders();
    QStringList names;
    for (const Encoder* encoder : allEncoders()) {
        EncoderListing& one = list.emplace_back(EncoderListing{encoder->info()});
        names << one.info.name;
        if (std::ranges::count(installed, encoder) == 0)
            continue;
        one.state = EncoderListing::State::Installed;
        for (const QFileInfo& file : filesIn(encodersFolder() + '/' + one.info.name))
            one.bytes += file.size();
    }
    for (const CatalogueEntry& entry : encoderCatalogue()) {
        if (!names.contains(entry.name))
            list.push_back({{entry.name, entry.summary,
                             entry.family == CatalogueEntry::Family::Autoencoder, true},
                            EncoderListing::State::Fetchable,
                            entry.bytes});
    }
    return list;
}

QString describeRuntime() {
    try {
        return phrase("Pretrained encoders run on ONNX Runtime %1.", modelHost().version());
    } catch (const Error& error) {
        return error.message();
    }
}

QString describeCodeCache() {
    return phrase(
        "Their cache holds %1 in %2, and is as sensitive as the images that were encoded.",
        megabytesText(codeCacheBytes()), codeCacheFolder());
}

QString megabytesText(qint64 bytes) {
    return phrase("%1 MB", (bytes + 999'999) / 1'000'000);
}

} // namespace understudy
