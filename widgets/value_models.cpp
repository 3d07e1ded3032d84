#include "widgets/value_models.h"

#include "core/workflow/sources/supporters.h"
#include "widgets/parts.h"

#include <QGuiApplication>
#include <QMimeData>
#include <QPalette>

#include <algorithm>
#include <numeric>

namespace understudy {
namespace {

constexpr int countAlignment = Qt::AlignRight | Qt::AlignVCenter;

/// The space keeps it apart from the text in the next column.
QString paddedCount(std::size_t count) {
    return countText(count) + u'\u2003';
}

/// Numbers by their size, and then texts in any case.
std::pair<double, QString> sortKeyOf(const QString& text) {
    bool isNumber = false;
    const double number = text.toDouble(&isNumber);
    return {isNumber && std::isfinite(number) ? number : HUGE_VAL, text.toCaseFolded()};
}

} // namespace

void ValuesModel::setValues(std::shared_ptr<const ValueCounts> counts, const ColumnSpec& spec) {
    beginResetModel();
    m_counts = std::move(counts);
    m_spec = spec;
    putInOrder();
    endResetModel();
}

void ValuesModel::setSearch(const QString& search) {
    beginResetModel();
    m_search = search.trimmed();
    pickShown();
    endResetModel();
}

void ValuesModel::sort(int field, Qt::SortOrder order) {
    beginResetModel();
    m_sortField = field;
    m_sortOrder = order;
    putInOrder();
    endResetModel();
}

void ValuesModel::putInOrder() {
    std::vector<std::pair<double, QString>> keys;
    for (const ValueCount& value : m_counts->values)
        keys.push_back(m_sortField == Value ? sortKeyOf(value.text)
                       : m_sortField == Fate
                           ? std::pair(value.groups.isEmpty() ? 1.0 : 0.0, fateOf(value))
                           : std::pair(double(value.records), QString()));
    m_sorted.resize(keys.size());
    std::iota(m_sorted.begin(), m_sorted.end(), 0);
    std::ranges::stable_sort(m_sorted, [&](std::size_t a, std::size_t b) {
        return m_sortOrder == Qt::AscendingOrder ? keys[a] < keys[b] : keys[b] < keys[a];
    });
    pickShown();
}

void ValuesModel::pickShown() {
    const auto matches = [&](const QString& text) {
        return text.contains(m_search, Qt::CaseInsensitive);
    };
    m_shown.clear();
    std::ranges::copy_if(m_sorted, std::back_inserter(m_shown), [&](std::size_t place) {
        const ValueCount& value = m_counts->values[place];
        return matches(value.text) || std::ranges::any_of(value.groups, matches);
    });
}

int ValuesModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_shown.size());
}

int ValuesModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : FieldCount;
}

QString ValuesModel::fateOf(const ValueCount& value) const {
    if (!value.groups.isEmpty())
        return value.groups.join(", ");
    if (!m_spec.groups.empty() && !m_spec.keepsUngrouped)
        return m_spec.other.value_or(Column::usualOther);
    if (!m_spec.values)
        return tr("left open");
    return value.isStated ? tr("declared") : m_spec.other.value_or(tr("missing"));
}

QVariant ValuesModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const ValueCount& own = value(index.row());
    const int field = index.column();
    if (role == Qt::DisplayRole)
        return field == Value     ? ClassLabel::fromKey(own.text).name
               : field == Records ? paddedCount(own.records)
                                  : fateOf(own);
    if (role == Qt::ToolTipRole)
        return plainToolTip(own.canBeCopied()
                                ? index.data().toString()
                                : tr("Fewer than %1 people hold it, so it is never copied into the "
                                     "schema. A prefix, a range or a code list can group it.")
                                      .arg(fewestSupporters));
    if (role == Qt::TextAlignmentRole && field == Records)
        return countAlignment;
    if (role == Qt::ForegroundRole &&
        (field == Fate ? own.groups.isEmpty() && !own.isStated : !own.canBeCopied()))
        return QGuiApplication::palette().placeholderText();
    return {};
}

QVariant ValuesModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
        return QStringList{tr("Value"), tr("Records"), tr("Becomes")}.value(section);
    return QAbstractTableModel::headerData(section, orientation, role);
}

Qt::ItemFlags ValuesModel::flags(const QModelIndex& index) const {
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsDragEnabled, index.isValid());
}

QMimeData* ValuesModel::mimeData(const QModelIndexList&) const {
    auto* data = new QMimeData;
    data->setData(mimeType, "selected");
    return data;
}

void GroupsModel::setGroups(std::vector<ValueGroup> groups, std::vector<std::size_t> records) {
    const bool keepsRows = groups.size() == m_groups.size();
    if (!keepsRows)
        beginResetModel();
    m_groups = std::move(groups);
    m_records = std::move(records);
    if (!keepsRows)
        endResetModel();
    else if (!m_groups.empty())
        emit dataChanged(index(0, 0), index(rowCount() - 1, FieldCount - 1));
}

int GroupsModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_groups.size());
}

int GroupsModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : FieldCount;
}

QVariant GroupsModel::data(const QModelIndex& index, int role) const {
    constexpr qsizetype mostShown = 100;
    if (!index.isValid())
        return {};
    const auto row = static_cast<std::size_t>(index.row());
    const ValueGroup& group = m_groups[row];
    if (role == Qt::TextAlignmentRole && index.column() == Records)
        return countAlignment;
    if (role == Qt::ToolTipRole)
        return plainToolTip(index.data().toString());
    if (role != Qt::DisplayRole && role != Qt::EditRole)
        return {};
    if (index.column() == Records)
        return row < m_records.size() ? paddedCount(m_records[row]) : QString();
    if (index.column() == Name)
        return group.name;
    return group.expression + group.values.mid(0, mostShown).join(", ") +
           (group.values.size() > mostShown ? ", …" : "");
}

QVariant GroupsModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
        return QStringList{tr("Group"), tr("Records"), tr("Holds")}.value(section);
    return QAbstractTableModel::headerData(section, orientation, role);
}

Qt::ItemFlags GroupsModel::flags(const QModelIndex& index) const {
    const bool isEditable =
        index.isValid() && (index.column() == Name ||
                            (index.column() == Members && m_groups[index.row()].values.isEmpty()));
    return (QAbstractTableModel::flags(index) | Qt::ItemIsDropEnabled)
        .setFlag(Qt::ItemIsEditable, isEditable);
}

bool GroupsModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    if (role != Qt::EditRole || !flags(index).testFlag(Qt::ItemIsEditable))
        return false;
    ValueGroup group = m_groups[index.row()];
    (index.column() == Name ? group.name : group.expression) = value.toString().trimmed();
    emit edited(index.row(), group);
    return true;
}

bool GroupsModel::dropMimeData(const QMimeData* data, Qt::DropAction, int, int,
                               const QModelIndex& parent) {
    if (!data->hasFormat(ValuesModel::mimeType))
        return false;
    emit valuesDropped(parent.row());
    return true;
}

} // namespace understudy
