#pragma once

#include "core/data/dataset.h"
#include "core/io/write.h"
#include "core/workflow/linked/frames.h"

namespace understudy {

/// A table as it is exported. Its keys are categories, whose values are the fresh ids.
struct DrawnTable {
    QString name;
    Domain domain;
    Records records; ///< Below the top, its people are the rows of the parent table.
};

/// Draws linked tables. As a Model it draws the people's table alone.
class LinkedModel final : public Model {
public:
    struct Table {
        QString name;
        std::shared_ptr<const Model> model; ///< Its domain has the joined columns too.
        int limit = 1;                      ///< The most rows that a person counted for.
    };
    struct PublicTable {
        QString name;
        Domain domain;
        Records records;

        static PublicTable copyOf(const QString& name, const Dataset& data);
    };

    /// `tables` are in the order of Links::privateTables().
    LinkedModel(Links links, std::vector<Table> tables, std::vector<PublicTable> publicTables);
    /// Throws BadInput unless `state` is what save() gave under these links.
    static std::shared_ptr<const LinkedModel> load(const Links& links, const QCborMap& state);

    const Links& links() const { return m_links; }
    const std::vector<Table>& tables() const { return m_tables; }

    /// All tables for this many people, in the order of the links. The selections are of the
    /// people's table, and take turns as in RecordDrawer.
    std::vector<DrawnTable> drawTables(std::size_t people, std::vector<Selection> selections,
                                       Random& random, const Progress& progress = {}) const;

    Records sample(std::size_t count, const Selection& selection, Random& random) const override;
    std::vector<View> views() const override;
    ModelWording wording() const override;
    QCborMap save() const override;

private:
    Links m_links;
    std::vector<Table> m_tables;
    std::vector<PublicTable> m_publicTables;
};

/// For writeTables(), with the keys that the links declare. The tables must outlive them.
std::vector<NamedStream> streamsOf(const std::vector<DrawnTable>& tables, const Links& links);

} // namespace understudy
