#pragma once

// How the tables of one data set hang together. All of it is the holder's statement, and public.

#include "core/data/schema.h"

#include <map>

class QJsonObject;

namespace understudy {

struct LinkedTable {
    QString name; ///< Of its file, sheet or table.
    QString key;  ///< The column that tells its rows apart; empty for none.
    Schema schema;

    QString parent;       ///< Empty for the people's table and for public ones.
    QString foreignKey;   ///< Its column that joins it to the parent.
    QString parentColumn; ///< The parent's column in that join; empty for the parent's key.
    QString order;        ///< The column that orders one parent's rows; empty for the file's order.
    int maxRows = 0;      ///< The most rows of one person to use; 0 lets the run choose.

    bool isPublic = false; ///< It is copied whole.
    /// For some columns, the table whose keys they hold: a public one, or an ancestor.
    std::map<QString, QString> references;

    /// Whether a parent's row can have one row here at most.
    bool isOneToOne() const { return !key.isEmpty() && key == foreignKey; }
    bool operator==(const LinkedTable&) const = default;
};

struct Links {
    QString person; ///< The table whose rows are the unit of privacy.
    std::vector<LinkedTable> tables;

    bool empty() const { return tables.empty(); }
    QStringList names() const;
    /// Throws BadInput when there is none of this name.
    const LinkedTable& table(const QString& name) const;
    std::vector<const LinkedTable*> childrenOf(const QString& name) const;
    /// The people's table and all that hangs from it, each after its parent.
    std::vector<const LinkedTable*> privateTables() const;
    /// The parent's column by which `child` is joined.
    QString joinedColumn(const LinkedTable& child) const;

    bool operator==(const Links&) const = default;
};

/// Throws BadInput, with the reason, unless the private tables form one tree below the people's.
void checkLinks(const Links& links);

/// Throws BadInput, naming the table and field, for anything that it does not understand. It does
/// not call checkLinks(), so that links can be stored while they are being drawn.
Links linksFromJson(const QJsonObject& json);
QJsonObject linksToJson(const Links& links);

} // namespace understudy
