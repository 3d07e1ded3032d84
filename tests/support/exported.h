#pragma once

#include "core/workflow/release/export.h"
#include "core/workflow/sources/source.h"

namespace understudy::testing {

/// A seeded practice run that passed the checks of a private one, after saving and loading it.
/// `schema` is the fields of one, in JSON.
Run practiceRun(Dataset data, const QByteArray& schema = {},
                Request request = {.budget = Budget(3)});

/// The rows of an export, as read back from its file.
class ExportedRows {
public:
    explicit ExportedRows(const Run& run, ExportRequest request = {});
    explicit ExportedRows(Dataset data) : m_data(std::make_shared<Dataset>(std::move(data))) {}

    const Dataset& data() const { return *m_data; }
    /// The share of the rows of which an expression is true.
    double share(const QString& condition) const;

private:
    std::shared_ptr<const Dataset> m_data;
};

} // namespace understudy::testing
