#include "core/analyses/factor.h"

#include "core/base/packing.h"
#include "core/data/cells.h"
#include "core/data/expression/syntax.h"

#include <QCborArray>
#include <QCborMap>

#include <algorithm>

namespace understudy::analyses {
namespace {

bool isText(const Value& value) {
    return value.type == ValueType::Text;
}

} // namespace

Factor::Factor(Variable variable, const Domain& domain)
    : m_variable(std::move(variable)),
      m_expression(m_variable.expression, domain.columns, domain.dialect.decimalMark) {
    if (m_variable.expression.root().op != expression::Op::Column)
        return;
    m_column = domain.columns[m_expression.inputs().front()];
    m_other = m_column->other;
}

bool Factor::holdsTexts(const Records& records) const {
    const std::string other = m_other.toStdString();
    Workspace workspace;
    for (std::size_t row = 0; row < records.size; ++row) {
        const Value value = m_expression.at(records, row, workspace);
        if (isText(value) && value.text != other)
            return true;
    }
    return false;
}

QString Factor::nameOf(const Value& value) const {
    if (!value.text.empty())
        return QString::fromUtf8(value.text);
    if (value.type == ValueType::Truth)
        return value.isTrue() ? "true" : "false";
    if (m_column && isTemporal(m_column->type))
        return CellCodec(*m_column, {}).format(value.number * unitsInValue(m_column->type));
    return QString::number(value.number, 'g', 12);
}

std::vector<Factor::Level> Factor::levelsIn(const Records& records) const {
    std::map<std::string, Level, std::less<>> texts;
    std::map<double, Level> numbers;
    Workspace workspace;
    for (std::size_t row = 0; row < records.size; ++row) {
        const Value value = m_expression.at(records, row, workspace);
        if (value.isMissing())
            continue;
        Level& level = isText(value) ? texts[std::string(value.text)] : numbers[value.number];
        if (level.rows++ == 0) {
            level.name = isText(value) ? QString::fromUtf8(value.text) : nameOf(value);
            level.number = isText(value) ? std::nan("") : value.number;
        }
    }
    std::vector<Level> levels;
    levels.reserve(numbers.size() + texts.size());
    for (const auto& [number, level] : numbers)
        levels.push_back(level);
    for (const auto& [text, level] : texts)
        levels.push_back(level);
    std::ranges::stable_partition(levels, [&](const Level& level) { return !isOther(level); });
    return levels;
}

void Factor::setLevels(std::vector<Level> levels) {
    m_levels = std::move(levels);
    m_byText.clear();
    m_byNumber.clear();
    for (std::size_t index = 0; index < m_levels.size(); ++index) {
        if (std::isnan(m_levels[index].number))
            m_byText[m_levels[index].name.toStdString()] = static_cast<double>(index);
        else
            m_byNumber[m_levels[index].number] = static_cast<double>(index);
    }
}

QCborValue Factor::saveLevels() const {
    QCborArray stored;
    for (const Level& level : m_levels) {
        QCborMap one{{"name", level.name}};
        if (!std::isnan(level.number))
            one.insert(QStringLiteral("number"), level.number);
        stored << one;
    }
    return stored;
}

void Factor::loadLevels(const QCborValue& stored) {
    requireSound(stored.isArray());
    std::vector<Level> levels;
    for (const QCborValue one : stored.toArray())
        levels.push_back({one["name"].toString(), one["number"].toDouble(std::nan(""))});
    setLevels(std::move(levels));
}

double Factor::at(const Records& records, std::size_t row, Workspace& workspace) const {
    const Value value = m_expression.at(records, row, workspace);
    if (m_levels.empty() || value.isMissing())
        return value.number;
    const auto indexIn = [](const auto& levels, const auto& key) {
        const auto found = levels.find(key);
        return found == levels.end() ? std::nan("") : found->second;
    };
    return isText(value) ? indexIn(m_byText, value.text) : indexIn(m_byNumber, value.number);
}

} // namespace understudy::analyses
