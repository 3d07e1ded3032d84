#include "app/gui/cost_notice.h"

#include "app/gui/cap_dialog.h"
#include "widgets/notice.h"

namespace understudy {

bool stateCost(Notice& notice, Session& session, const Plan& plan) {
    using Kind = Notice::Kind;
    if (!session.isPrivate()) {
        notice.setMessage(
            Kind::Information,
            Notice::tr("Runs on practice data are free. Their output is not a private release."));
        return true;
    }
    if (!session.ledgerProblem().isEmpty()) {
        notice.setMessage(Kind::Problem, session.ledgerProblem());
        return false;
    }
    const Account& account = session.account();
    const Spending cost = account.costOf(plan);
    const auto left = account.left();
    const bool raised = cost.epsilon > plan.budget().epsilon();
    const QString why =
        raised ? Notice::tr(" It adds ε = %1, because earlier runs protected another unit.")
                     .arg(readable(cost.epsilon))
               : QString();
    const auto askForCap = [&session, &notice] { CapDialog::ask(session, &notice); };
    if (!left) {
        notice.setMessage(Kind::Warning,
                          Notice::tr("This data has no cap. This run brings its total to ε = %1.")
                                  .arg(readable(account.spent.epsilon + cost.epsilon)) +
                              why);
        notice.addButton(Notice::tr("Set a cap…"), askForCap);
    } else if (!account.affords(cost)) {
        notice.setMessage(Kind::Problem,
                          Notice::tr("This run would pass the cap, which leaves ε = %1 and δ = %2.")
                                  .arg(readable(left->epsilon), readable(left->delta)) +
                              why);
        notice.addButton(Notice::tr("Change the cap…"), askForCap);
        return false;
    } else {
        notice.setMessage(
            raised ? Kind::Warning : Kind::Information,
            Notice::tr("This run spends ε = %1 for good, and leaves %2 under the cap.")
                    .arg(readable(plan.budget().epsilon()),
                         readable(std::max(0.0, left->epsilon - cost.epsilon))) +
                why);
    }
    return true;
}

} // namespace understudy
