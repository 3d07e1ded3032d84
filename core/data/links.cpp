#include "core/data/links.h"

#include "core/base/error.h"
#include "core/data/schema_json.h"

#include <algorithm>

namespace understudy {
namespace {

constexpr std::size_t mostLinkedTables = 64;

void requireOfTable(bool holds, const LinkedTable& table, const QString& fault,
                    const QString& remedy) {
    if (!holds)
        throw badInput(phrase("The table \"%1\" %2.", table.name, fault), remedy);
}

/// From the parent upward. Throws BadInput for a circle.
QStringList ancestorsOf(const Links& links, const LinkedTable& table) {
    QStringList path{table.name};
    for (QString name = table.parent; !name.isEmpty(); name = links.table(name).parent) {
        if (path.contains(name))
            throw badInput(phrase("Tables hang from each other in a circle: %1.",
                                  (path.mid(path.indexOf(name)) << name).join(" → ")),
                           phrase("Remove one of these links, so that each row belongs to one "
                                  "person."));
        path << name;
    }
    return path.mid(1);
}

void checkPublicTable(const LinkedTable& table) {
    requireOfTable(table.parent.isEmpty(), table, phrase("is public, but hangs from a parent"),
                   phrase("What hangs from a person's row is private. Remove \"public\", or name "
                          "the table under its parent's \"references\"."));
    requireOfTable(table.schema == Schema() && table.order.isEmpty() && table.maxRows == 0, table,
                   phrase("is public and copied whole, so a schema, an order or a limit would do "
                          "nothing"),
                   phrase("Remove them, and take out of the file what must not be copied."));
}

void checkParent(const Links& links, const LinkedTable& table) {
    if (table.name == links.person) {
        requireOfTable(table.parent.isEmpty(), table,
                       phrase("holds the people, but hangs from \"%1\"", table.parent),
                       phrase("Make the top table the \"person\", or name a public table under "
                              "\"references\"."));
        requireOfTable(!table.key.isEmpty(), table, phrase("holds the people, but has no key"),
                       phrase("Give \"key\" the column that tells them apart."));
        requireOfTable(table.order.isEmpty() && table.maxRows <= 1, table,
                       phrase("has one row for each person, and so no order or limit"),
                       phrase("Remove \"order\" and \"max_rows\"."));
        return;
    }
    requireOfTable(!table.parent.isEmpty(), table,
                   phrase("neither hangs from \"%1\" nor is public", links.person),
                   phrase("Give it a \"parent\" and a \"foreign_key\", or leave it out."));
    requireOfTable(
        !links.table(table.parent).isPublic, table,
        phrase("hangs from the public table \"%1\", so its rows belong to nobody", table.parent),
        phrase("Hang it from a private table, and name \"%1\" under \"references\".",
               table.parent));
    requireOfTable(!table.foreignKey.isEmpty(), table, phrase("has no \"foreign_key\""),
                   phrase("Name its column that holds the parent's key."));
    requireOfTable(!links.joinedColumn(table).isEmpty(), table,
                   phrase("hangs from \"%1\", which has no key", table.parent),
                   phrase("Give that table a \"key\", or this one a \"parent_column\"."));
}

void checkReferences(const Links& links, const LinkedTable& table) {
    const QStringList ancestors = ancestorsOf(links, table);
    for (const auto& [column, name] : table.references) {
        const LinkedTable& target = links.table(name);
        requireOfTable(target.isPublic || ancestors.contains(name), table,
                       phrase("refers by \"%1\" to the private table \"%2\", which could link two "
                              "people. Removing one would then change the other's rows, and no ε "
                              "would hold for a person",
                              column, name),
                       phrase("Drop that column in the table's schema, or make the group that "
                              "holds both people the unit."));
        requireOfTable(!target.key.isEmpty(), table,
                       phrase("refers to \"%1\", which has no key", name),
                       phrase("Give that table a \"key\"."));
        requireOfTable(!target.isPublic || table.isPublic ||
                           (column != table.key && column != table.foreignKey),
                       table, phrase("uses \"%1\" both as a key and as a reference", column),
                       phrase("Keys are exported as fresh ids. Remove the reference."));
    }
}

} // namespace

QStringList Links::names() const {
    QStringList all;
    for (const LinkedTable& one : tables)
        all << one.name;
    return all;
}

const LinkedTable& Links::table(const QString& name) const {
    const auto found = std::ranges::find(tables, name, &LinkedTable::name);
    if (found == tables.end())
        throw badInput(phrase("The links list no table \"%1\".", name),
                       phrase("They list: %1.", names().join(", ")));
    return *found;
}

std::vector<const LinkedTable*> Links::childrenOf(const QString& name) const {
    std::vector<const LinkedTable*> children;
    for (const LinkedTable& one : tables) {
        if (one.parent == name && one.name != person)
            children.push_back(&one);
    }
    return children;
}

std::vector<const LinkedTable*> Links::privateTables() const {
    std::vector<const LinkedTable*> order{&table(person)};
    for (std::size_t done = 0; done < order.size(); ++done)
        std::ranges::copy(childrenOf(order[done]->name), std::back_inserter(order));
    return order;
}

QString Links::joinedColumn(const LinkedTable& child) const {
    return child.parentColumn.isEmpty() ? table(child.parent).key : child.parentColumn;
}

void checkLinks(const Links& links) {
    if (links.tables.size() > mostLinkedTables)
        throw badInput(phrase("The links list %1 tables.", links.tables.size()),
                       phrase("Keep to %1.", mostLinkedTables));
    if (links.person.isEmpty())
        throw badInput(phrase("The links do not say which table holds the people."),
                       phrase("Name it as \"person\"."));
    requireOfTable(!links.table(links.person).isPublic, links.table(links.person),
                   phrase("holds the people, and is public too"), phrase("Remove \"public\"."));
    const QStringList names = links.names();
    for (const LinkedTable& table : links.tables) {
        const auto isAlike = [&](const QString& name) {
            return name.compare(table.name, Qt::CaseInsensitive) == 0;
        };
        requireOfTable(std::ranges::count_if(names, isAlike) == 1, table, phrase("is listed twice"),
                       phrase("List it once, under one parent. Name a second table that it points "
                              "to under \"references\"."));
        (void)ancestorsOf(links, table);
    }
    for (const LinkedTable& table : links.tables) {
        if (table.isPublic)
            checkPublicTable(table);
        else
            checkParent(links, table);
        checkReferences(links, table);
    }
}

} // namespace understudy
