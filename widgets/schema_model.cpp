#include "widgets/schema_model.h"

#include "core/base/chart.h"
#include "core/base/error.h"
#include "core/data/rules/rules.h"
#include "core/data/schema_json.h"
#include "widgets/parts.h"
#include "widgets/theme.h"

#include <QComboBox>
#include <QPainter>

namespace understudy {
namespace {

/// In ColumnType's order, between the choice that leaves it open and the list.
QStringList typeChoices() {
    return {SchemaModel::tr("open"),         SchemaModel::tr("category"),
            SchemaModel::tr("whole number"), SchemaModel::tr("number"),
            SchemaModel::tr("date"),         SchemaModel::tr("date and time"),
            SchemaModel::tr("identifier"),   SchemaModel::tr("free text"),
            SchemaModel::tr("drop"),         SchemaModel::tr("time of day"),
            SchemaModel::tr("duration"),     SchemaModel::tr("list")};
}

QStringList nullableChoices() {
    return {SchemaModel::tr("open"), SchemaModel::tr("never"), SchemaModel::tr("allowed")};
}

template <class T>
int choiceOf(const std::optional<T>& value) {
    return value ? static_cast<int>(*value) + 1 : 0;
}

template <class T>
std::optional<T> fromChoice(int choice) {
    return choice > 0 ? std::optional(static_cast<T>(choice - 1)) : std::nullopt;
}

int listChoice() {
    return static_cast<int>(typeChoices().size()) - 1;
}

/// What stands for a column's values in one cell.
QString valuesText(const ColumnSpec& spec) {
    constexpr qsizetype mostShown = 100;
    if (!spec.formula.isEmpty())
        return "= " + spec.formula.simplified();
    QStringList names;
    for (const ValueGroup& group : spec.groups)
        names << group.name;
    names << spec.values.value_or(QStringList());
    const QString text =
        names.mid(0, mostShown).join(", ") + (names.size() > mostShown ? ", …" : "");
    return spec.groups.empty() ? text : SchemaModel::tr("groups: %1").arg(text);
}

QString boundRemedy(ColumnType type) {
    return hasDay(type)                   ? SchemaModel::tr("Write a date such as 2020-12-31.")
           : type == ColumnType::Time     ? SchemaModel::tr("Write a time such as 08:30.")
           : type == ColumnType::Duration ? SchemaModel::tr("Write a duration such as 01:30:00.")
                                          : SchemaModel::tr("Write a number such as 120 or 0.5.");
}

QString listText(const QStringList& texts) {
    QStringList parts;
    for (const QString& text : texts)
        parts << (text.isEmpty() ? SchemaModel::tr("(empty)") : joinNames({text}));
    return parts.join(", ");
}

std::optional<QStringList> listFrom(const QString& text) {
    QStringList texts;
    for (const QString& part : splitNames(text)) {
        if (const QString item = part.trimmed(); !item.isEmpty())
            texts << (item == SchemaModel::tr("(empty)") ? QString() : item);
    }
    return texts.isEmpty() ? std::nullopt : std::optional(texts);
}

/// The open facts, without those that a column of the likely type has no use for.
QString costText(ColumnSpec spec, std::optional<ColumnType> likely) {
    if (spec.type || !likely)
        return factsOf(spec).open.join(", ");
    spec.type = likely;
    return (QStringList(SchemaModel::tr("type")) + factsOf(spec).open).join(", ");
}

std::pair<QString, QString> titleAndHelp(int field) {
    switch (field) {
    case SchemaModel::Name:
        return {SchemaModel::tr("Column"), SchemaModel::tr("The names of columns are public.")};
    case SchemaModel::Histogram:
        return {SchemaModel::tr("Real values"), SchemaModel::tr("For the data holder only.")};
    case SchemaModel::Type:
        return {SchemaModel::tr("Type"),
                SchemaModel::tr("A grey type is a guess. Identifiers become fresh ids, free text "
                                "becomes empty cells, and a dropped column is left out.")};
    case SchemaModel::Minimum:
        return {SchemaModel::tr("Minimum"),
                SchemaModel::tr("A limit that you know without looking at the data.")};
    case SchemaModel::Maximum:
        return {SchemaModel::tr("Maximum"),
                SchemaModel::tr("A limit that you know without looking at the data.")};
    case SchemaModel::Categories:
        return {SchemaModel::tr("Values"),
                SchemaModel::tr("Its categories, groups or formula. Double-click to edit them.")};
    case SchemaModel::Cost:
        return {SchemaModel::tr("Costs budget"),
                SchemaModel::tr("What a run must find privately, as it is not declared.")};
    case SchemaModel::Nullable:
        return {SchemaModel::tr("Missing"),
                SchemaModel::tr("Whether synthetic cells may be missing.")};
    case SchemaModel::Markers:
        return {SchemaModel::tr("Missing as"),
                SchemaModel::tr("Texts that mean \"no value\", such as NA or (empty), with "
                                "commas between. The first is exported.")};
    case SchemaModel::Pattern:
        return {SchemaModel::tr("Pattern"),
                SchemaModel::tr("How values are written, such as dd/MM/yyyy, HH:mm or $#. For an "
                                "identifier, what fresh ids look like, such as P-######.")};
    case SchemaModel::Step:
        return {SchemaModel::tr("Step"), SchemaModel::tr("Its numbers are multiples of this.")};
    case SchemaModel::Other:
        return {SchemaModel::tr("Other"),
                SchemaModel::tr("What stands for values that are too rare, or not listed.")};
    case SchemaModel::Since:
        return {SchemaModel::tr("Since"),
                SchemaModel::tr("It is modelled as its distance from this column, as a discharge "
                                "is from an admission.")};
    default:
        return {SchemaModel::tr("Decimals"), SchemaModel::tr("The digits after the decimal mark.")};
    }
}

} // namespace

void SchemaModel::setColumns(const QStringList& names) {
    beginResetModel();
    m_dataColumns = names;
    m_names = withFormulaColumns(names, m_schema);
    m_profiles.clear();
    endResetModel();
}

void SchemaModel::setSchema(const Schema& schema) {
    if (m_schema == schema)
        return;
    const QStringList names = withFormulaColumns(m_dataColumns, schema);
    const bool keepsRows = names == m_names;
    if (!keepsRows)
        beginResetModel();
    m_schema = schema;
    m_names = names;
    if (keepsRows)
        announceChange();
    else
        endResetModel();
}

void SchemaModel::setProfiles(std::vector<ColumnProfile> profiles) {
    m_profiles = std::move(profiles);
    announceChange();
}

void SchemaModel::announceChange() {
    if (!m_names.isEmpty())
        emit dataChanged(index(0, 0), index(rowCount() - 1, FieldCount - 1));
}

ColumnSpec SchemaModel::spec(int row) const {
    const auto found = std::ranges::find(m_schema.columns, m_names[row], &ColumnSpec::name);
    return found == m_schema.columns.end() ? ColumnSpec{m_names[row]} : *found;
}

const ColumnProfile* SchemaModel::profile(int row) const {
    return static_cast<std::size_t>(row) < m_profiles.size() ? &m_profiles[row] : nullptr;
}

int SchemaModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_names.size());
}

int SchemaModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : FieldCount;
}

std::optional<ColumnType> SchemaModel::likelyType(int row) const {
    const auto declared = spec(row).type;
    return declared || !profile(row) ? declared : profile(row)->column.type;
}

bool SchemaModel::isLikelyList(int row) const {
    const ColumnSpec column = spec(row);
    return column.type ? column.isList : profile(row) && profile(row)->column.separator != 0;
}

QStringList SchemaModel::startChoices(int row) const {
    QStringList names;
    const auto own = likelyType(row);
    for (int other = 0; other < m_dataColumns.size(); ++other) {
        const auto type = likelyType(other);
        if (m_names[other] == spec(row).since ||
            (other != row && own && type && haveCommonOrder(*own, *type)))
            names << m_names[other];
    }
    return names;
}

QStringList SchemaModel::choices(int row, Field field) const {
    return field == Type       ? typeChoices()
           : field == Nullable ? nullableChoices()
           : field == Since    ? QStringList(tr("auto")) + startChoices(row)
                               : QStringList();
}

int SchemaModel::chosen(int row, Field field) const {
    const ColumnSpec column = spec(row);
    if (field == Type)
        return column.isList ? listChoice() : choiceOf(column.type);
    return field == Nullable ? choiceOf(column.nullable)
                             : static_cast<int>(startChoices(row).indexOf(column.since)) + 1;
}

ColumnSpec SchemaModel::withChoice(int row, Field field, int choice) const {
    ColumnSpec column = spec(row);
    if (field == Nullable)
        column.nullable = fromChoice<bool>(choice);
    else if (field == Since)
        column.since = startChoices(row).value(choice - 1);
    else if (choice == listChoice())
        column = withType(column, ColumnType::Category, true);
    else
        column = withType(column, fromChoice<ColumnType>(choice));
    if (isAdded(row) && column.formula.isEmpty())
        throw badInput(
            tr("\"%1\" comes from a formula, so it cannot have that type.").arg(column.name),
            tr("Choose another, or drop the column."));
    return column;
}

bool SchemaModel::applies(int row, Field field) const {
    const ColumnSpec column = spec(row);
    const auto type = isAdded(row) ? column.type.value_or(ColumnType::Real) : likelyType(row);
    const bool isNumber = type && isNumberType(*type);
    const bool isNumeric = isNumber || (type && isTemporal(*type));
    const bool isCategory = type == ColumnType::Category;
    switch (field) {
    case Minimum:
    case Maximum:
        return isNumeric;
    case Pattern:
        return isNumeric || type == ColumnType::Identifier;
    case Decimals:
    case Step:
        return isNumber;
    case Since:
        return isNumeric && column.formula.isEmpty() && column.groups.empty();
    case Categories:
        return isCategory;
    case Other:
        return isCategory || !column.groups.empty();
    case Nullable:
    case Markers:
        return isNumeric || isCategory;
    default:
        return true;
    }
}

QString SchemaModel::declaredText(int row, Field field) const {
    const ColumnSpec column = spec(row);
    const auto bound = [&](std::optional<double> value) {
        return value ? boundToText(*value, column.type.value_or(ColumnType::Real)) : QString();
    };
    switch (field) {
    case Name:
        return column.name;
    case Type:
        return column.type ? typeChoices()[chosen(row, Type)] : QString();
    case Minimum:
        return bound(column.min);
    case Maximum:
        return bound(column.max);
    case Categories:
        return valuesText(column);
    case Cost:
        return costText(column, likelyType(row));
    case Nullable:
        return column.nullable ? nullableChoices()[choiceOf(column.nullable)] : QString();
    case Markers:
        return listText(column.missing.value_or(QStringList()));
    case Pattern:
        return column.pattern.value_or(QString());
    case Decimals:
        return column.decimals ? QString::number(*column.decimals) : QString();
    case Step:
        return column.step ? boundToText(*column.step, ColumnType::Real) : QString();
    case Other:
        return column.other.value_or(QString());
    case Since:
        return column.since;
    default:
        return {};
    }
}

QString SchemaModel::shownText(int row, Field field) const {
    const QString declared = declaredText(row, field);
    const ColumnProfile* seen = profile(row);
    if (field == Name && seen && !seen->concerns.empty())
        return declared + QStringLiteral("  ⚠");
    if (!declared.isEmpty() || field == Name || field == Histogram || !applies(row, field))
        return declared;
    if (field == Type && seen)
        return tr("%1?").arg(
            typeChoices()[isLikelyList(row) ? listChoice() : choiceOf(likelyType(row))]);
    if (field == Cost)
        return tr("nothing");
    const bool optional = field >= Markers || !spec(row).formula.isEmpty();
    return optional ? tr("auto") : tr("open");
}

QVariant SchemaModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const int row = index.row();
    const auto field = static_cast<Field>(index.column());
    const ColumnProfile* seen = profile(row);
    switch (role) {
    case Qt::DisplayRole:
        return shownText(row, field);
    case Qt::EditRole:
        if (!choices(row, field).isEmpty())
            return chosen(row, field);
        return declaredText(row, field);
    case Qt::ToolTipRole:
        if (field == Name && seen && !seen->concerns.empty()) {
            QStringList sentences;
            for (const Concern& concern : seen->concerns)
                sentences << concern.sentence;
            return plainToolTip(sentences.join('\n'));
        }
        return plainToolTip(declaredText(row, field));
    case ChoicesRole:
        return choices(row, field);
    case OpenRole:
        return declaredText(row, field).isEmpty();
    case BarsRole:
        if (field == Histogram && seen && !seen->histogram.series.empty()) {
            const std::vector<double>& bars = seen->histogram.series.front().y;
            return QVariant::fromValue(QList<double>(bars.begin(), bars.end()));
        }
        return {};
    default:
        return {};
    }
}

QVariant SchemaModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Horizontal && role == Qt::DisplayRole)
        return titleAndHelp(section).first;
    if (orientation == Qt::Horizontal && role == Qt::ToolTipRole)
        return plainToolTip(titleAndHelp(section).second);
    return QAbstractTableModel::headerData(section, orientation, role);
}

Qt::ItemFlags SchemaModel::flags(const QModelIndex& index) const {
    const auto field = static_cast<Field>(index.column());
    const bool editable =
        index.isValid() && field != Name && field != Histogram && field != Cost &&
        field != Categories &&
        (applies(index.row(), field) || !declaredText(index.row(), field).isEmpty());
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsEditable, editable);
}

ColumnSpec SchemaModel::withText(int row, Field field, const QString& text) const {
    ColumnSpec column = spec(row);
    const ColumnType type = likelyType(row).value_or(ColumnType::Real);
    if (field == Minimum || field == Maximum) {
        const auto bound = boundFromText(text, type, column.pattern.value_or(QString()));
        if (!bound && !text.isEmpty())
            throw badInput(tr("\"%1\" is no bound for \"%2\".").arg(text, column.name),
                           boundRemedy(type));
        (field == Minimum ? column.min : column.max) = bound;
        // The bound of a date or a time means nothing without its type.
        if (bound && isTemporal(type))
            column.type = type;
    } else if (field == Decimals) {
        bool isWhole = false;
        const int decimals = text.toInt(&isWhole);
        if (!isWhole && !text.isEmpty())
            throw badInput(tr("\"%1\" is no number of decimals.").arg(text),
                           tr("Write a whole number such as 2."));
        column.decimals = isWhole ? std::optional(decimals) : std::nullopt;
    } else if (field == Pattern) {
        column.pattern = text.isEmpty() ? std::nullopt : std::optional(text);
        // Without its type, the pattern of an id would be read as that of a number.
        if (column.pattern && type == ColumnType::Identifier)
            column.type = type;
    } else if (field == Step) {
        column.step = boundFromText(text, ColumnType::Real);
        if (!column.step && !text.isEmpty())
            throw badInput(tr("\"%1\" is no step.").arg(text),
                           tr("Write a number such as 15 or 0.5."));
    } else if (field == Other) {
        column.other = text.isEmpty() ? std::nullopt : std::optional(text);
    } else {
        column.missing = listFrom(text);
    }
    return column;
}

bool SchemaModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    if (role != Qt::EditRole || !flags(index).testFlag(Qt::ItemIsEditable) ||
        value == data(index, role))
        return false;
    const auto field = static_cast<Field>(index.column());
    ColumnSpec column;
    try {
        column = choices(index.row(), field).isEmpty()
                     ? withText(index.row(), field, value.toString().trimmed())
                     : withChoice(index.row(), field, value.toInt());
    } catch (const Error& error) {
        emit refused(error.message());
        return false;
    }
    emit edited(column);
    return true;
}

void SchemaDelegate::initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const {
    QStyledItemDelegate::initStyleOption(option, index);
    if (index.data(SchemaModel::OpenRole).toBool()) {
        option->font.setItalic(true);
        option->palette.setBrush(QPalette::Text, option->palette.placeholderText());
    }
}

void SchemaDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                           const QModelIndex& index) const {
    QStyledItemDelegate::paint(painter, option, index);
    const auto bars = index.data(SchemaModel::BarsRole).value<QList<double>>();
    const double tallest = bars.isEmpty() ? 0 : *std::max_element(bars.begin(), bars.end());
    if (tallest <= 0)
        return;
    const QRectF area = option.rect.adjusted(4, 4, -8, -3);
    const double width = std::min(area.width() / bars.size(), 14.0);
    const QColor colour = option.state.testFlag(QStyle::State_Selected)
                              ? option.palette.color(QPalette::HighlightedText)
                              : seriesColour(Series::grey, option.palette);
    for (qsizetype i = 0; i < bars.size(); ++i) {
        const double height = bars[i] > 0 ? std::max(1.0, area.height() * bars[i] / tallest) : 0;
        painter->fillRect(QRectF(area.left() + i * width, area.bottom() - height,
                                 std::max(1.0, width - 1), height),
                          colour);
    }
}

QWidget* SchemaDelegate::createEditor(QWidget* parent, const QStyleOptionViewItem& option,
                                      const QModelIndex& index) const {
    const QStringList choices = index.data(SchemaModel::ChoicesRole).toStringList();
    if (choices.isEmpty())
        return QStyledItemDelegate::createEditor(parent, option, index);
    auto* box = new QComboBox(parent);
    box->addItems(choices);
    box->setMaxVisibleItems(listChoice() + 1);
    auto* self = const_cast<SchemaDelegate*>(this);
    connect(box, &QComboBox::activated, self, [self, box] {
        emit self->commitData(box);
        emit self->closeEditor(box);
    });
    return box;
}

void SchemaDelegate::setEditorData(QWidget* editor, const QModelIndex& index) const {
    if (auto* box = qobject_cast<QComboBox*>(editor))
        box->setCurrentIndex(index.data(Qt::EditRole).toInt());
    else
        QStyledItemDelegate::setEditorData(editor, index);
}

void SchemaDelegate::setModelData(QWidget* editor, QAbstractItemModel* model,
                                  const QModelIndex& index) const {
    if (const auto* box = qobject_cast<QComboBox*>(editor))
        model->setData(index, box->currentIndex());
    else
        QStyledItemDelegate::setModelData(editor, model, index);
}

} // namespace understudy
