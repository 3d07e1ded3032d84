#pragma once

#include "core/data/dataset.h"

#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace understudy {

/// What two data sets have in common.
enum class Overlap {
    None,
    Possible, ///< Their records are too few or too much alike to tell.
    Certain,  ///< More records agree than two samples of one population would share.
};

/// A data set with a hash in place of each cell. An image or a vector is one cell, without its
/// labels. Several threads may share one.
class RecordHashes {
public:
    struct Column {
        QString name; ///< In lower case.
        std::vector<std::uint64_t> ofCode;
        const Codes* codes = nullptr; ///< Null when each record has its own hash.
        bool measured = false; ///< Images, vectors or fractions, which nobody numbers records with.
        bool scattered = false; ///< Whole numbers too far apart to be serial ones.

        /// The 32 bits that sketches keep.
        std::uint32_t at(std::size_t record) const {
            return static_cast<std::uint32_t>(ofCode[codes == nullptr ? record : (*codes)[record]]);
        }
    };

    explicit RecordHashes(std::shared_ptr<const Dataset> data);

    const Dataset& data() const { return *m_data; }
    std::size_t size() const { return m_data->size; }
    const std::vector<Column>& columns() const { return m_columns; }
    QByteArray fingerprint() const;

    /// The table as pandas or R would load it: with value labels in place of their codes, and one
    /// spelling for missing cells and for truth values. It is this object if that changes nothing.
    const RecordHashes& asLoaded() const;

    /// The result of `compare`, which is called only the first time that `sketch` is asked about.
    Overlap remembered(const QString& sketch, const std::function<Overlap()>& compare) const;

private:
    RecordHashes(std::shared_ptr<const Dataset> data, std::vector<Column> columns)
        : m_data(std::move(data)), m_columns(std::move(columns)) {}

    std::shared_ptr<const Dataset> m_data;
    std::vector<Column> m_columns;
    mutable std::once_flag m_triedLoaded;
    mutable std::unique_ptr<const RecordHashes> m_loaded;
    mutable std::mutex m_mutex;
    mutable std::map<QString, Overlap> m_overlaps;
};

} // namespace understudy
