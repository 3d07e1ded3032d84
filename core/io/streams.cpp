#include "core/io/streams.h"

#include "core/io/limits.h"

#include <QFileInfo>
#include <QSaveFile>

#define ZLIB_CONST
#include <zlib.h>

#include <vector>

namespace understudy {
namespace {

constexpr int gzipWindow = MAX_WBITS + 16;
constexpr std::size_t bufferBytes = std::size_t{1} << 17;

class PlainSource : public ByteSource {
public:
    explicit PlainSource(const QString& path) : m_file(path) {
        const QFileInfo info(path);
        if (!info.exists())
            throw badInput(phrase("%1 does not exist.", path), phrase("Check the name."));
        // The ledger reads a data set again to recognise it, which a pipe does not allow.
        if (!info.isFile())
            throw badInput(phrase("%1 is not an ordinary file.", path),
                           phrase("Save the data to a file first."));
        if (!m_file.open(QIODevice::ReadOnly))
            throw badInput(phrase("Cannot open %1: %2.", path, m_file.errorString()),
                           phrase("Check its permissions."));
        m_size = m_file.size();
        if (m_size == 0)
            throw badInput(phrase("%1 is empty.", path), phrase("Save or copy it again."));
        checkExpansion(path, m_size, m_size);
    }

    std::size_t read(char* out, std::size_t size) override {
        const qint64 got = m_file.read(out, static_cast<qint64>(size));
        if (got < 0)
            throw badInput(phrase("Cannot read %1: %2.", path(), m_file.errorString()),
                           phrase("Copy it again."));
        return got;
    }
    double fraction() const override { return static_cast<double>(position()) / m_size; }

    bool isGzip() { return m_file.peek(2) == "\x1f\x8b"; }
    std::size_t position() const { return m_file.pos(); }
    QString path() const { return m_file.fileName(); }

private:
    QFile m_file;
    std::size_t m_size = 0;
};

class GzipSource : public ByteSource {
public:
    explicit GzipSource(std::unique_ptr<PlainSource> file) : m_file(std::move(file)) {
        if (inflateInit2(&m_stream, gzipWindow) != Z_OK)
            throw std::bad_alloc();
    }
    ~GzipSource() override { inflateEnd(&m_stream); }

    std::size_t read(char* out, std::size_t size) override {
        std::size_t done = 0;
        while (done < size && hasInput())
            done += inflateSome(out + done, std::min(size - done, limits::megabyte));
        return done;
    }
    double fraction() const override { return m_file->fraction(); }

private:
    bool hasInput() {
        // Some tools pad a finished member with zeros, and another may follow.
        for (;; ++m_stream.next_in, --m_stream.avail_in) {
            if (m_stream.avail_in == 0) {
                m_stream.avail_in = m_file->read(m_buffer.data(), m_buffer.size());
                m_stream.next_in = reinterpret_cast<const Bytef*>(m_buffer.data());
            }
            if (m_insideMember || m_stream.avail_in == 0 || *m_stream.next_in != 0)
                return m_insideMember || m_stream.avail_in > 0;
        }
    }

    std::size_t inflateSome(char* out, std::size_t size) {
        m_stream.next_out = reinterpret_cast<Bytef*>(out);
        m_stream.avail_out = size;
        const int status = inflate(&m_stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            throw cutOff(m_file->path());
        m_insideMember = status == Z_OK;
        if (!m_insideMember)
            inflateReset(&m_stream);
        const std::size_t got = size - m_stream.avail_out;
        m_unpacked += got;
        checkExpansion(m_file->path(), m_file->position(), m_unpacked);
        return got;
    }

    std::unique_ptr<PlainSource> m_file;
    std::vector<char> m_buffer = std::vector<char>(bufferBytes);
    z_stream m_stream{};
    std::size_t m_unpacked = 0;
    bool m_insideMember = true;
};

} // namespace

bool ByteSource::appendTo(std::string& text, std::size_t size) {
    const std::size_t before = text.size();
    text.resize(before + size);
    const std::size_t got = read(text.data() + before, size);
    text.resize(before + got);
    return got == size;
}

std::unique_ptr<ByteSource> openBytes(const QString& path) {
    auto file = std::make_unique<PlainSource>(path);
    if (file->isGzip())
        return std::make_unique<GzipSource>(std::move(file));
    return file;
}

struct OutputFile::State {
    QSaveFile file;
    z_stream stream{};
    std::vector<char> buffer; ///< Empty unless the file is compressed.

    ~State() { deflateEnd(&stream); }

    void check(bool succeeded) const {
        if (!succeeded)
            throw cannotWrite(file.fileName(), file.errorString());
    }
    void put(const char* bytes, qint64 size) { check(file.write(bytes, size) == size); }
    void compress(std::string_view bytes, int flush) {
        stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
        stream.avail_in = bytes.size();
        do {
            stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
            stream.avail_out = buffer.size();
            deflate(&stream, flush);
            put(buffer.data(), static_cast<qint64>(buffer.size() - stream.avail_out));
        } while (stream.avail_out == 0);
    }
};

OutputFile::OutputFile(const QString& path) : m_state(std::make_unique<State>()) {
    m_state->file.setFileName(path);
    m_state->check(m_state->file.open(QIODevice::WriteOnly));
    if (!hasGzipName(path))
        return;
    constexpr int level = 3; // The last of zlib's fast levels.
    if (deflateInit2(&m_state->stream, level, Z_DEFLATED, gzipWindow, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        throw std::bad_alloc();
    m_state->buffer.resize(bufferBytes);
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes) {
    if (m_state->buffer.empty())
        m_state->put(bytes.data(), static_cast<qint64>(bytes.size()));
    else
        m_state->compress(bytes, Z_NO_FLUSH);
}

void OutputFile::commit() {
    if (!m_state->buffer.empty())
        m_state->compress({}, Z_FINISH);
    // QSaveFile::commit() does not notice when its last buffer fails to reach the disk.
    m_state->check(m_state->file.flush() && m_state->file.commit());
}

bool hasGzipName(const QString& path) {
    return path.endsWith(".gz", Qt::CaseInsensitive);
}

QString formatExtension(const QString& path) {
    return QFileInfo(hasGzipName(path) ? path.chopped(3) : path).suffix().toLower();
}

void checkExpansion(const QString& path, std::size_t packed, std::size_t unpacked) {
    if (unpacked > limits::fileBytes)
        throw badInput(
            phrase("%1 holds more than %2 GB of data.", path, limits::fileBytes / limits::gigabyte),
            phrase("Use fewer rows or columns."));
    if (unpacked > limits::freeExpansion && unpacked / limits::expansion > packed)
        throw badInput(phrase("%1 unpacks to over %2 times its size, which real data does not.",
                              path, limits::expansion),
                       phrase("If you trust it, save it without compression."));
}

Error cutOff(const QString& path) {
    return badInput(phrase("%1 is cut off or damaged.", path), phrase("Save or copy it again."));
}

Error cannotWrite(const QString& path, const QString& reason) {
    return failure(phrase("Cannot write %1: %2.", path, reason),
                   phrase("Free some space, or choose another place."));
}

} // namespace understudy
