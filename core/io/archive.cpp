#include "core/io/archive.h"

#include <QDateTime>
#include <QFileInfo>

#include <zip.h>

#include <cstring>

namespace understudy {
namespace {

class EntrySource : public ByteSource {
public:
    EntrySource(QString path, zip_file_t* file, std::size_t size)
        : m_path(std::move(path)), m_file(file), m_size(size) {}
    ~EntrySource() override { zip_fclose(m_file); }

    std::size_t read(char* out, std::size_t size) override {
        const zip_int64_t got = zip_fread(m_file, out, size);
        if (got < 0 || m_done + got > m_size)
            throw cutOff(m_path);
        m_done += got;
        // The checksum is compared only by a read at the end.
        if (char beyond = 0; m_done == m_size && zip_fread(m_file, &beyond, 1) != 0)
            throw cutOff(m_path);
        return got;
    }
    double fraction() const override { return m_done / std::max<double>(1, m_size); }

private:
    QString m_path;
    zip_file_t* m_file;
    std::size_t m_size;
    std::size_t m_done = 0;
};

/// Hands an entry's pieces to libzip, and keeps exceptions out of its C frames.
struct Feeder {
    const ArchiveEntry* entry = nullptr;
    std::string piece;
    std::size_t used = 0;
    std::size_t done = 0;
    std::exception_ptr error;

    zip_int64_t read(void* out, std::size_t size) {
        try {
            while (used == piece.size() && done < entry->size) {
                piece = entry->next();
                used = 0;
            }
        } catch (...) {
            error = std::current_exception();
            return -1;
        }
        size = std::min(size, piece.size() - used);
        std::memcpy(out, piece.data() + used, size);
        used += size;
        done += size;
        return static_cast<zip_int64_t>(size);
    }

    zip_int64_t describe(zip_stat_t* stat) const {
        zip_stat_init(stat);
        stat->size = entry->size;
        // ZIP files hold local time, so a fixed local time gives the same bytes everywhere.
        stat->mtime = QDateTime(QDate(2000, 1, 1), QTime(12, 0)).toSecsSinceEpoch();
        stat->valid = ZIP_STAT_SIZE | ZIP_STAT_MTIME;
        return sizeof(zip_stat_t);
    }

    static zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
        switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_READABLE;
        case ZIP_SOURCE_STAT:
            return static_cast<Feeder*>(self)->describe(static_cast<zip_stat_t*>(data));
        case ZIP_SOURCE_READ:
            return static_cast<Feeder*>(self)->read(data, size);
        case ZIP_SOURCE_ERROR: {
            const zip_error_t error{.zip_err = ZIP_ER_INTERNAL};
            return zip_error_to_data(&error, data, size);
        }
        default:
            return 0;
        }
    }
};

} // namespace

Archive::Archive(const QString& path) : m_path(path) {
    std::string start;
    openBytes(path)->appendTo(start, 2);
    if (start != "PK")
        throw badInput(phrase("%1 is not an .%2 file, or is protected by a password.", path,
                              formatExtension(path)),
                       phrase("Correct its extension, or save it again without a password."));
    zip_t* opened = zip_open(path.toUtf8(), ZIP_RDONLY, nullptr);
    if (opened == nullptr)
        throw cutOff(path);
    m_zip.reset(opened, zip_discard);
    for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index)
        m_names << QString::fromUtf8(zip_get_name(opened, index, 0));
}

std::unique_ptr<ByteSource> Archive::open(const QString& name) const {
    zip_stat_t stat;
    if (zip_stat(m_zip.get(), name.toUtf8(), ZIP_FL_NOCASE, &stat) != 0)
        throw cutOff(m_path);
    checkExpansion(m_path, std::min<std::size_t>(stat.comp_size, QFileInfo(m_path).size()),
                   stat.size);
    zip_file_t* file = zip_fopen_index(m_zip.get(), stat.index, 0);
    if (file == nullptr)
        throw badInput(phrase("Cannot read %1: %2.", m_path, QString(zip_strerror(m_zip.get()))),
                       phrase("Save it again, without a password."));
    return std::make_unique<EntrySource>(m_path, file, stat.size);
}

void writeArchive(const QString& path, const std::vector<ArchiveEntry>& entries) {
    std::vector<Feeder> feeders(entries.size());
    // libzip writes a temporary file and renames it; until then ZIP_TRUNCATE changes nothing.
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
        zip_open(path.toUtf8(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
    if (!archive)
        throw cannotWrite(path, phrase("it cannot be opened"));
    for (std::size_t index = 0; index < entries.size(); ++index) {
        feeders[index].entry = &entries[index];
        zip_source_t* source = zip_source_function(archive.get(), Feeder::serve, &feeders[index]);
        if (zip_file_add(archive.get(), entries[index].name.toUtf8(), source, 0) < 0) {
            zip_source_free(source);
            throw cannotWrite(path, zip_strerror(archive.get()));
        }
        zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
    }
    if (zip_close(archive.get()) == 0) {
        [[maybe_unused]] const zip_t* freedByClose = archive.release();
        return;
    }
    for (const Feeder& feeder : feeders) {
        if (feeder.error)
            std::rethrow_exception(feeder.error);
    }
    throw cannotWrite(path, zip_strerror(archive.get()));
}

} // namespace understudy
