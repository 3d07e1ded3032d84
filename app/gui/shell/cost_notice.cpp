#include "app/gui/shell/cost_notice.h"

#include "app/gui/shell/cap_dialog.h"
#include "app/gui/shell/person_question.h"
#include "widgets/notice.h"

#include <QPushButton>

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
    if (session.isLinked() && !session.isPersonConfirmed()) {
        notice.setMessage(Kind::Warning,
                          Notice::tr("No run starts until you confirm who the person is."));
        if (session.unit().isPerson())
            notice
                .addButton(Notice::tr("Confirm the person…"),
                           [&session, &notice] { askToConfirmPerson(session, &notice); })
                ->setObjectName("confirmPerson");
        return false;
    }
    const Account& account = session.account();
    const Quote quote = account.quote(Bill::forRun({}, {}, plan).entry());
    const bool plain = account.cap && !quote.raised;
    notice.setMessage(!quote.fits ? Kind::Problem
                      : plain     ? Kind::Information
                                  : Kind::Warning,
                      quote.summary);
    if (!account.cap || !quote.fits)
        notice.addButton(account.cap ? Notice::tr("Change the cap…") : Notice::tr("Set a cap…"),
                         [&session, &notice] { CapDialog::ask(session, &notice); });
    return quote.fits;
}

} // namespace understudy
