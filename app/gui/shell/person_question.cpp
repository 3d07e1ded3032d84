#include "app/gui/shell/person_question.h"

#include "app/gui/shell/session.h"
#include "widgets/parts.h"

namespace understudy {

QString describePerson(const Links& links) {
    return Session::tr(
               "One person is a row of \"%1\", told apart by \"%2\", with all that hangs from it.")
        .arg(links.person, links.table(links.person).key);
}

void askToConfirmPerson(Session& session, QWidget* parent) {
    const Links links = session.request().links;
    QStringList lines;
    for (const LinkedTable& table : links.tables) {
        if (table.isPublic)
            lines << Session::tr("\"%1\" is public, and is copied whole.").arg(table.name);
        else if (!table.parent.isEmpty())
            lines << Session::tr("\"%1\" hangs from \"%2\" by \"%3\".")
                         .arg(table.name, table.parent, table.foreignKey);
    }
    if (confirm(parent, Session::tr("Is this whom ε should protect?"),
                describePerson(links) + ' ' +
                    Session::tr("Someone with several rows there is protected less. The Data page "
                                "lets you choose another table."),
                Session::tr("Confirm"), lines.join('\n')) &&
        links == session.request().links)
        session.confirmPerson();
}

} // namespace understudy
