#pragma once

// The two lists of the panel for a column's values. An edit changes nothing here: it comes out as a
// signal, and their owner passes the result back.

#include "core/workflow/sources/column_values.h"

#include <QAbstractTableModel>

namespace understudy {

/// A column's values with their counts, which can be searched, sorted and dragged.
class ValuesModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Field { Value, Records, Fate, FieldCount };
    /// A drag of this type holds no value, so none can be dropped on another program.
    static constexpr auto mimeType = "application/x-understudy-values";

    using QAbstractTableModel::QAbstractTableModel;

    void setValues(std::shared_ptr<const ValueCounts> counts, const ColumnSpec& spec);
    /// Shows only the values that contain this, or whose group does, in any case.
    void setSearch(const QString& search);
    const ValueCount& value(int row) const { return m_counts->values[m_shown[row]]; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    void sort(int field, Qt::SortOrder order) override;
    QStringList mimeTypes() const override { return {mimeType}; }
    QMimeData* mimeData(const QModelIndexList& indexes) const override;

private:
    QString fateOf(const ValueCount& value) const;
    void putInOrder();
    void pickShown();

    std::shared_ptr<const ValueCounts> m_counts = std::make_shared<ValueCounts>();
    ColumnSpec m_spec;
    QString m_search;
    int m_sortField = Records;
    Qt::SortOrder m_sortOrder = Qt::DescendingOrder;
    std::vector<std::size_t> m_sorted;
    std::vector<std::size_t> m_shown;
};

/// A column's groups in their order. Values can be dropped on one, or below them for a new one.
class GroupsModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Field { Name, Records, Members, FieldCount };

    using QAbstractTableModel::QAbstractTableModel;

    /// `records` has one for each group, or none while they are being counted.
    void setGroups(std::vector<ValueGroup> groups, std::vector<std::size_t> records);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;
    QStringList mimeTypes() const override { return {ValuesModel::mimeType}; }
    bool dropMimeData(const QMimeData* data, Qt::DropAction action, int row, int column,
                      const QModelIndex& parent) override;

signals:
    /// `row` is -1 for a drop on no group.
    void valuesDropped(int row);
    void edited(int row, const understudy::ValueGroup& group);

private:
    std::vector<ValueGroup> m_groups;
    std::vector<std::size_t> m_records;
};

} // namespace understudy
