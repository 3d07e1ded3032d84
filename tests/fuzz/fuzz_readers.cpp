// A libFuzzer target for every parser that Understudy implements itself. The first byte of an input
// chooses the parser. Anything but a result or a BadInput error is a finding. See run.sh.

#include "core/data/cells.h"
#include "core/data/expression/evaluation.h"
#include "core/data/id_pattern.h"
#include "core/io/archive.h"
#include "core/io/read.h"
#include "plugins/dicom/samples.h"
#include "plugins/excel/xlsx.h"
#include "plugins/pictures/probe.h"

#include <QTemporaryDir>

#include <cstdlib>
#include <map>

using namespace understudy;

namespace {

QString scratchPath(const QString& name) {
    static const QTemporaryDir folder;
    return folder.filePath(name);
}

void readAs(const QString& name, std::string_view content, const ReadOptions& options = {}) {
    QFile file(scratchPath(name));
    if (!file.open(QIODevice::WriteOnly))
        std::abort();
    file.write(content.data(), static_cast<qint64>(content.size()));
    file.close();
    firstLines(file.fileName(), options, 5);
    const Dataset data = readDataset(file.fileName(), options);
    for (const TextColumn& column : data.columns)
        expect(column.codes.size() == data.size, "one cell for each record");
}

/// A ZIP file's checksums would stop nearly every mutation, so the input is one part of it.
void readSheetXml(std::string_view sheet) {
    const std::map<QString, std::string> parts{
        {"_rels/.rels", "<r><r Id='1' Type='/officeDocument' Target='book'/></r>"},
        {"_rels/book.rels", "<r><r Id='1' Type='/worksheet' Target='sheet'/>"
                            "<r Id='2' Type='/styles' Target='sheet'/>"
                            "<r Id='3' Type='/sharedStrings' Target='sheet'/></r>"},
        {"book", "<b><sheet name='s' id='1'/></b>"},
        {"sheet", std::string(sheet)}};
    std::vector<ArchiveEntry> entries;
    entries.reserve(parts.size());
    for (const auto& part : parts)
        entries.push_back({part.first, part.second.size(), [&part] { return part.second; }});
    writeArchive(scratchPath("a.xlsx"), entries);
    openXlsx(scratchPath("a.xlsx"))->read(0, [](std::size_t, auto&) { return true; }, {});
}

void readDicom(std::string_view content) {
    const DicomElements file(content);
    try {
        // The JPEG family belongs to GDCM.
        if (!file.isCompressed() || file.transferSyntax() == "1.2.840.10008.1.2.5")
            samplesOf(file);
    } catch (const std::out_of_range&) {
        // Runs that overshoot their data, which the plugin reports as damage.
    }
}

/// The first line is a pattern, and the rest is a cell.
void readTimes(std::string_view content) {
    const std::size_t end = std::min(content.find('\n'), content.size());
    const QString pattern = QString::fromUtf8(content.data(), static_cast<qsizetype>(end));
    content.remove_prefix(std::min(end + 1, content.size()));
    using enum ColumnType;
    for (const ColumnType type : {Date, DateTime, Time, Duration}) {
        const CellCodec codec({.type = type, .pattern = pattern}, {});
        codec.format(codec.parse(content), codec.offsetOf(content));
    }
    FreshIds({.type = Identifier, .pattern = pattern})(content.size());
}

/// The first line is an expression, and each further one is the cell of its next column.
void readExpression(std::string_view content) {
    const QByteArrayList lines = QByteArray(content.data(), std::ssize(content)).split('\n');
    const Expression expression(QString::fromUtf8(lines.front()));
    Workspace workspace;
    for (qsizetype input = 1; input <= expression.columns().size(); ++input)
        workspace.inputs.push_back(input < lines.size() ? readValue(lines[input].constData(), '.')
                                                        : Value());
    evaluate(expression.root(), workspace);
    expression.check([&](const QString& name) {
        return workspace.inputs[expression.columns().indexOf(name)].type;
    });
}

void parse(char parser, std::string_view content) {
    switch (parser) {
    case 'c':
        return readAs("a.csv", content);
    case 'h':
        return readAs("a.csv", content, {.separator = ',', .headerLine = 0});
    case 'n':
        return readAs("a.npy", content);
    case 'z':
        return readAs("a.npz", content);
    case 'i':
        return readAs("a.idx", content);
    case 'x':
        return readSheetXml(content);
    case 'd':
        return readDicom(content);
    case 't':
        return readTimes(content);
    case 'e':
        return readExpression(content);
    case 'p':
        probePicture(content);
        return;
    default:
        return;
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    try {
        if (size > 0)
            parse(data[0], {data + 1, size - 1});
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::BadInput)
            throw;
    }
    return 0;
}
