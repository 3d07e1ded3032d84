#include "app/gui/data/value_labels.h"

#include "app/gui/shell/session.h"
#include "widgets/parts.h"

namespace understudy {
namespace {

std::vector<Source> tablesOfSession(const Session& session) {
    if (session.source() == nullptr)
        return {};
    return session.isLinked() ? session.source()->tables : std::vector{*session.source()};
}

} // namespace

int columnsWithWithheldLabels(const Session& session) {
    qsizetype columns = 0;
    for (const Source& table : tablesOfSession(session))
        columns += table.data->withheldLabels.size();
    return static_cast<int>(columns);
}

bool askToPublishLabels(Session& session, QWidget* parent) {
    QStringList lines;
    for (const Source& table : tablesOfSession(session)) {
        for (const auto& [column, labels] : table.data->withheldLabels.asKeyValueRange()) {
            lines << (session.isLinked() ? table.name + '.' + column : column);
            for (const auto& [value, label] : labels)
                lines << "    " + value + " = " + label.simplified();
        }
    }
    if (!confirm(parent, Session::tr("Are these value labels a public codebook?"),
                 Session::tr("If so, all of them are published without noise, and no budget goes "
                             "to finding those categories. Do not agree if any were made from the "
                             "records, as by Stata's encode or SPSS's AUTORECODE: a label would "
                             "then show that somebody has that value."),
                 Session::tr("They are public"), lines.join('\n')))
        return false;
    ReadOptions options = session.state().readOptions;
    options.hasPublicLabels = true;
    session.open(session.state().location, options,
                 session.isLinked() ? Session::Tables::Linked : Session::Tables::One);
    return true;
}

} // namespace understudy
