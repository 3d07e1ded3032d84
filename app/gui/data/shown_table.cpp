#include "app/gui/data/shown_table.h"

#include "widgets/link_edits.h"

#include <algorithm>

namespace understudy {

ShownTable::ShownTable(Session& session, QObject* parent) : QObject(parent), m_session(session) {
    connect(&session, &Session::sourceChanged, this, [this] { follow(true); });
    connect(&session, &Session::requestChanged, this, [this] { follow(false); });
    connect(&session, &Session::opened, this, [this](bool isNew) {
        if (isNew)
            choose(m_session.request().links.person);
    });
}

void ShownTable::choose(const QString& name) {
    if (std::exchange(m_name, name) != name)
        follow(true);
}

const Source* ShownTable::source() const {
    if (!m_session.isLinked())
        return m_session.source();
    const std::vector<Source>& tables = m_session.source()->tables;
    const auto found = std::ranges::find(tables, m_name, &Source::name);
    return found == tables.end() ? nullptr : &*found;
}

void ShownTable::follow(bool isOtherSource) {
    m_request = m_session.request();
    Links links = std::exchange(m_request.links, {});
    m_inherited.clear();
    m_isDeclarable = m_session.source() != nullptr && !m_session.isLinked();
    if (!m_session.isLinked())
        m_name.clear();
    else if (source() == nullptr)
        m_name = links.person;
    if (links.names().contains(m_name) && !links.table(m_name).isPublic) {
        try {
            m_inherited = inheritedColumns(*m_session.source(), links, m_name);
            m_isDeclarable = true;
        } catch (const Error&) {
            // The panel of the links says why they are refused.
        }
        LinkedTable& table = entryOf(links, m_name);
        m_request.schema = std::exchange(table.schema, {});
        m_request.order = table.order;
    }
    if (!takesLabel())
        m_request.label.clear();
    if (std::exchange(m_surroundings, links) != links || isOtherSource)
        emit sourceChanged();
}

Request ShownTable::merged(const Request& own) const {
    if (!m_session.isLinked())
        return own;
    Request request = m_session.request();
    entryOf(request.links, m_name).schema = own.schema;
    if (takesLabel())
        request.label = own.label;
    return request;
}

bool ShownTable::takesLabel() const {
    return !m_session.isLinked() || m_name == m_session.request().links.person;
}

QStringList ShownTable::readableColumns() const {
    const Source* own = source();
    return own != nullptr ? own->data->outline().columns + m_inherited : QStringList();
}

TableLook ShownTable::look() const {
    return {*m_session.source(), m_session.request().links, m_name};
}

} // namespace understudy
