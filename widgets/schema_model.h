#pragma once

#include "core/workflow/sources/inspect.h"
#include "widgets/schema_edits.h"

#include <QAbstractTableModel>
#include <QStyledItemDelegate>

namespace understudy {

/// One row for each column of the data or of a formula, and one column for each fact that a schema
/// can state. Declared facts are plain; open ones are grey, with the holder's guess where there is
/// one.
///
/// An edit changes nothing here. It comes out as edited(), and its owner passes the result back.
class SchemaModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Field {
        Name,
        Histogram,
        Type,
        Minimum,
        Maximum,
        Categories,
        Cost,
        Nullable,
        Markers,
        Pattern,
        Decimals,
        Step,
        Other,
        Since,
        FieldCount
    };
    enum Role {
        ChoicesRole = Qt::UserRole, ///< The texts to pick from; the edit role is then an index.
        BarsRole,                   ///< The heights of the histogram, as a QList<double>.
        OpenRole,                   ///< Whether the fact is not declared.
    };

    using QAbstractTableModel::QAbstractTableModel;

    void setColumns(const QStringList& names);
    void setSchema(const Schema& schema);
    /// One for each column, or none while they are being worked out.
    void setProfiles(std::vector<ColumnProfile> profiles);

    ColumnSpec spec(int row) const;
    /// Whether a formula adds this column, which the data lacks.
    bool isAdded(int row) const { return row >= m_dataColumns.size(); }
    /// Null until the profiles are there, and for a column that a formula adds.
    const ColumnProfile* profile(int row) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void edited(const understudy::ColumnSpec& spec);
    /// What was typed makes no sense for its field.
    void refused(const QString& message);

private:
    std::optional<ColumnType> likelyType(int row) const;
    bool isLikelyList(int row) const;
    QStringList startChoices(int row) const;
    QStringList choices(int row, Field field) const;
    int chosen(int row, Field field) const;
    ColumnSpec withChoice(int row, Field field, int choice) const;
    bool applies(int row, Field field) const;
    QString declaredText(int row, Field field) const;
    QString shownText(int row, Field field) const;
    ColumnSpec withText(int row, Field field, const QString& text) const;
    void announceChange();

    QStringList m_dataColumns;
    QStringList m_names;
    Schema m_schema;
    std::vector<ColumnProfile> m_profiles;
};

/// Draws a SchemaModel's histograms and open facts, and offers its choices in a list.
class SchemaDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
    QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& option,
                          const QModelIndex& index) const override;
    void setEditorData(QWidget* editor, const QModelIndex& index) const override;
    void setModelData(QWidget* editor, QAbstractItemModel* model,
                      const QModelIndex& index) const override;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override;
};

} // namespace understudy
