#pragma once

#include "widgets/parts.h"

class QComboBox;
class QLineEdit;

namespace understudy {

class Session;

/// Edits the session's holder, recipient and intended use.
class PartiesForm : public Card {
    Q_OBJECT

public:
    explicit PartiesForm(Session& session);

private:
    void showSession();

    Session& m_session;
    QLineEdit* m_holder;
    QComboBox* m_type;
    QLineEdit* m_recipient;
    QLineEdit* m_use;
};

} // namespace understudy
