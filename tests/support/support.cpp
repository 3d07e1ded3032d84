#include "tests/support/support.h"

#include "core/io/files.h"

#include <QFileInfo>

namespace understudy::testing {

QString fixture(const QString& name) {
    return QStringLiteral(UNDERSTUDY_FIXTURES "/") + name;
}

std::optional<Error> errorOf(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error;
    }
    return std::nullopt;
}

QString refusalOf(const std::function<void()>& action) {
    const auto error = errorOf(action);
    return error && error->kind() == Error::Kind::BadInput ? error->message() : QString();
}

QString unlessContains(const QString& text, const QString& part) {
    return text.contains(part) ? QString() : phrase("\"%1\" is not in \"%2\"", part, text);
}

Dataset tableOf(const QStringList& names, const std::vector<std::vector<std::string>>& rows) {
    Dataset table{.size = rows.size()};
    for (qsizetype j = 0; j < names.size(); ++j) {
        std::vector<std::string> cells;
        cells.reserve(rows.size());
        for (const auto& row : rows)
            cells.push_back(row.at(j));
        table.columns.push_back(TextColumn::fromCells(names[j], cells));
    }
    return table;
}

void shuffleCells(TextColumn& column, Random& random) {
    std::vector<std::uint32_t> codes = column.codes.toVector();
    random.shuffle(codes);
    column.codes = Codes(codes);
}

void setCells(TextColumn& column, std::size_t first, std::size_t count, std::string_view text) {
    std::vector<std::uint32_t> codes = column.codes.toVector();
    std::ranges::fill(std::span(codes).subspan(first, count), column.addText(text));
    column.codes = Codes(codes);
}

Scratch::Scratch() : m_previousHome(qgetenv("UNDERSTUDY_HOME")) {
    qputenv("UNDERSTUDY_HOME", path("home").toLocal8Bit());
}

Scratch::~Scratch() {
    qputenv("UNDERSTUDY_HOME", m_previousHome);
}

QString Scratch::write(const QString& name, const QByteArray& content) const {
    QDir().mkpath(QFileInfo(path(name)).path());
    writeFile(path(name), content);
    return path(name);
}

QByteArray Scratch::read(const QString& name) const {
    return readFile(path(name), "test file");
}

} // namespace understudy::testing
