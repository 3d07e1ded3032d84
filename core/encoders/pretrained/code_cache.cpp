#include "core/encoders/pretrained/code_cache.h"

#include "core/base/error.h"
#include "core/io/files.h"

#include <QCryptographicHash>
#include <QDir>
#include <QHash>

#include <algorithm>
#include <cstring>
#include <mutex>

namespace understudy {
namespace {

/// It is part of every file's name, so files of another layout are never opened.
constexpr int layoutVersion = 1;
constexpr qsizetype digestBytes = 20;
constexpr QFile::Permissions ownerOnly = QFile::ReadOwner | QFile::WriteOwner;

QByteArray digest(QByteArrayView bytes) {
    return QCryptographicHash::hash(bytes, QCryptographicHash::Blake2b_160);
}

/// A file of entries: an image's digest, its code, and a digest of both. Entries are only ever
/// appended, each by one write, so several programs can share it.
class CodeFile {
public:
    CodeFile(const QByteArray& identity, std::size_t width)
        : m_codeBytes(static_cast<qsizetype>(width * sizeof(float))),
          m_entryBytes(m_codeBytes + 2 * digestBytes) {
        const QString folder = codeCacheFolder();
        m_file.setFileName(QStringLiteral("%1/%2-%3.codes")
                               .arg(folder, QString::number(layoutVersion),
                                    QString::fromLatin1(digest(identity).toHex())));
        QDir().mkdir(folder, ownerOnly | QFile::ExeOwner);
        if (!QFile::setPermissions(folder, ownerOnly | QFile::ExeOwner) ||
            !m_file.open(QFile::ReadWrite | QFile::Append | QFile::Unbuffered, ownerOnly))
            return;
        const qint64 size = m_file.size();
        for (qint64 at = 0; at + m_entryBytes <= size && m_file.seek(at); at += m_entryBytes)
            m_places.insert(m_file.read(digestBytes), at);
    }

    bool find(const QByteArray& key, std::span<float> code) {
        QByteArray entry;
        {
            const std::scoped_lock lock(m_mutex);
            if (const qint64 at = m_places.value(key, -1); at >= 0 && m_file.seek(at))
                entry = m_file.read(m_entryBytes);
        }
        if (entry.size() != m_entryBytes || !entry.startsWith(key) ||
            !entry.endsWith(digest(entry.chopped(digestBytes))))
            return false;
        std::memcpy(code.data(), entry.constData() + digestBytes, code.size_bytes());
        return true;
    }

    void keep(const QByteArray& key, std::span<const float> code) {
        QByteArray entry = key;
        entry.append(reinterpret_cast<const char*>(code.data()), m_codeBytes);
        entry += digest(entry);
        const std::scoped_lock lock(m_mutex);
        if (!m_file.isOpen())
            return;
        // An entry that a crash or a full disk cut short is filled up, to keep the rest in step.
        const qint64 size = m_file.size();
        const qint64 filler = (m_entryBytes - size % m_entryBytes) % m_entryBytes;
        if (m_file.write(QByteArray(filler, 0) + entry) == filler + m_entryBytes)
            m_places.insert(key, size + filler);
    }

private:
    qsizetype m_codeBytes;
    qsizetype m_entryBytes;
    std::mutex m_mutex;
    QFile m_file;
    QHash<QByteArray, qint64> m_places;
};

class CachedCodec final : public ImageCodec {
public:
    CachedCodec(std::unique_ptr<ImageCodec> codec, QByteArray identity)
        : m_codec(std::move(codec)), m_identity(std::move(identity)) {}

    std::size_t width() const override { return m_codec->width(); }
    double usualLength() const override { return m_codec->usualLength(); }
    bool isSlow() const override { return m_codec->isSlow(); }
    void decode(Rows<const float> codes, Rows<float> images) const override {
        m_codec->decode(codes, images);
    }

    void encode(Rows<const std::uint8_t> images, Rows<float> codes) const override {
        std::call_once(m_opened, [this] {
            try {
                m_file = std::make_unique<CodeFile>(m_identity, width());
            } catch (const Error&) {
                m_file.reset(); // There is no home folder.
            }
        });
        if (!m_file) {
            m_codec->encode(images, codes);
            return;
        }
        Grid<std::uint8_t> missing;
        std::vector<std::pair<std::size_t, QByteArray>> places;
        for (std::size_t i = 0; i < images.rows(); ++i) {
            const QByteArray key =
                digest({images.row(i).data(), static_cast<qsizetype>(images.cols())});
            if (!m_file->find(key, codes.row(i))) {
                missing.append(images.row(i));
                places.emplace_back(i, key);
            }
        }
        Matrix fresh(missing.rows(), width());
        m_codec->encode(missing, fresh);
        for (std::size_t i = 0; i < places.size(); ++i) {
            std::ranges::copy(fresh.row(i), codes.row(places[i].first).begin());
            // Zeros stand for a failure, which may not happen again.
            if (std::ranges::any_of(fresh.row(i), [](float value) { return value != 0; }))
                m_file->keep(places[i].second, fresh.row(i));
        }
    }

private:
    std::unique_ptr<ImageCodec> m_codec;
    QByteArray m_identity;
    mutable std::once_flag m_opened;
    mutable std::unique_ptr<CodeFile> m_file;
};

QFileInfoList cacheFiles() {
    return QDir(codeCacheFolder()).entryInfoList({"*.codes"}, QDir::Files);
}

} // namespace

std::unique_ptr<ImageCodec> withCodeCache(std::unique_ptr<ImageCodec> codec,
                                          const QByteArray& identity) {
    return std::make_unique<CachedCodec>(std::move(codec), identity);
}

QString codeCacheFolder() {
    return homeFolder() + "/code-cache";
}

qint64 codeCacheBytes() {
    qint64 bytes = 0;
    for (const QFileInfo& file : cacheFiles())
        bytes += file.size();
    return bytes;
}

void clearCodeCache() {
    for (const QFileInfo& file : cacheFiles()) {
        if (!QFile::remove(file.filePath()))
            throw failure(phrase("Cannot remove %1.", file.filePath()),
                          phrase("Check its permissions, or remove it by hand."));
    }
}

} // namespace understudy
