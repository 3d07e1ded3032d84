#include "app/cli/console.h"

namespace understudy::cli {

QString aligned(const std::vector<QStringList>& rows) {
    std::vector<qsizetype> widths;
    for (const QStringList& row : rows) {
        widths.resize(std::max<std::size_t>(widths.size(), row.size()));
        for (qsizetype j = 0; j + 1 < row.size(); ++j)
            widths[j] = std::max(widths[j], row[j].size());
    }
    QStringList lines;
    for (const QStringList& row : rows) {
        QString line;
        for (qsizetype j = 0; j < row.size(); ++j)
            line += j + 1 < row.size() ? row[j].leftJustified(widths[j] + 2) : row[j];
        lines << line;
    }
    return lines.join('\n');
}

} // namespace understudy::cli
