// Reads each file named on the command line, and prints one JSON object for it: the seconds taken
// and what was read; with --cells, every cell and picture. files.py compares that with pandas.

#include "core/base/error.h"
#include "core/io/read.h"

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <cstdio>

using namespace understudy;

namespace {

QJsonObject measure(const QString& path, bool withCells) {
    QElapsedTimer timer;
    timer.start();
    const Dataset data = readDataset(path);
    QJsonObject result{{"seconds", timer.nsecsElapsed() * 1e-9},
                       {"rows", static_cast<qint64>(data.size)},
                       {"columns", QJsonArray::fromStringList(data.outline().columns)},
                       {"notes", QJsonArray::fromStringList(data.notes)}};
    QJsonArray cells;
    for (std::size_t record = 0; withCells && record < data.size; ++record) {
        for (const TextColumn& column : data.columns)
            cells << QString::fromStdString(std::string(column.cell(record)));
    }
    for (const Picture& picture : data.pictures) {
        if (withCells)
            cells << QString(QByteArrayView(picture.pixels).toByteArray().toHex());
    }
    result["cells"] = cells;
    return result;
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    QStringList paths = QCoreApplication::arguments().mid(1);
    const bool withCells = paths.removeAll("--cells") > 0;
    try {
        for (const QString& path : paths)
            std::puts(QJsonDocument(measure(path, withCells)).toJson(QJsonDocument::Compact));
    } catch (const Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return static_cast<int>(error.kind());
    }
}
