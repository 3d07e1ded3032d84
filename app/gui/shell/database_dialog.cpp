#include "app/gui/shell/database_dialog.h"

#include "core/io/databases/database.h"
#include "core/io/places.h"
#include "widgets/notice.h"
#include "widgets/parts.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QUrl>

namespace understudy {

DatabaseDialog::DatabaseDialog(Session& session, Purpose purpose, QWidget* parent)
    : QDialog(parent),
      m_session(session),
      m_purpose(purpose),
      m_connecting(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_form(new QFormLayout),
      m_kind(new QComboBox),
      m_table(new QComboBox),
      m_query(new QPlainTextEdit),
      m_notice(new Notice),
      m_go(primaryButton({})) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Connect to a database"));
    m_kind->setObjectName("kind");
    m_kind->addItems({"PostgreSQL", "ODBC"});
    m_form->addRow(tr("&Kind"), m_kind);
    m_host = addField(tr("&Server"), "host", tr("localhost, or a name and a port: db:5432"));
    m_database = addField(tr("&Database"), "database", {});
    m_user = addField(tr("&User"), "user", tr("your login name"));
    m_source = addField(tr("Data s&ource"), "source", tr("its name, or DRIVER=…;SERVER=…;UID=…"));
    m_password = addField(tr("&Password"), "password", tr("never saved"));
    m_password->setEchoMode(QLineEdit::Password);
    m_table->setObjectName("table");
    m_form->addRow(tr("&Read"), m_table);
    m_query->setObjectName("query");
    m_query->setPlaceholderText("SELECT * FROM visits WHERE year >= 2020");
    m_query->setTabChangesFocus(true);
    m_form->addRow(tr("&Query"), m_query);

    m_go->setObjectName("connect");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(m_go, QDialogButtonBox::AcceptRole);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(hintLabel(
        purpose == Purpose::Read ? tr("Understudy only reads, and changes nothing on the server.")
                                 : tr("The export makes new tables, and replaces none.")));
    layout->addLayout(m_form);
    layout->addWidget(m_notice);
    layout->addStretch();
    layout->addWidget(buttons);
    m_go->setDefault(true);
    resize(560, 0);

    showLocation(session.state().location);
    showRows();
    connect(m_kind, &QComboBox::currentIndexChanged, m_table, &QComboBox::clear);
    for (const QComboBox* box : {m_kind, m_table})
        connect(box, &QComboBox::currentIndexChanged, this, &DatabaseDialog::showRows);
    connect(m_connecting, &Job::failed, this, [this](const Error& error) {
        m_notice->setMessage(Notice::Kind::Problem, error.cause());
    });
    connect(m_connecting, &Job::runningChanged, m_go, &QWidget::setDisabled);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this,
            [this] { m_table->count() == 0 ? connectToServer() : openChosen(); });
}

QLineEdit* DatabaseDialog::addField(const QString& title, const char* name,
                                    const QString& example) {
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setPlaceholderText(example);
    m_form->addRow(title, field);
    connect(field, &QLineEdit::textEdited, m_table, &QComboBox::clear);
    return field;
}

void DatabaseDialog::showLocation(const QString& location) {
    if (location.startsWith("odbc:")) {
        m_kind->setCurrentIndex(1);
        m_source->setText(location.section(':', 1));
    } else if (isServerLocation(location)) {
        const QUrl url(location);
        m_host->setText(url.authority().section('@', -1));
        m_database->setText(url.fileName());
        m_user->setText(url.userName());
        m_parameters = url.query();
    }
}

QString DatabaseDialog::location() const {
    if (m_kind->currentIndex() == 1)
        return "odbc:" + m_source->text().trimmed();
    const auto encoded = [](const QLineEdit* field) {
        return QString::fromLatin1(QUrl::toPercentEncoding(field->text().trimmed()));
    };
    return "postgresql://" + (encoded(m_user).isEmpty() ? "" : encoded(m_user) + '@') +
           m_host->text().trimmed() + '/' + encoded(m_database) +
           (m_parameters.isEmpty() ? "" : '?' + m_parameters);
}

void DatabaseDialog::showRows() {
    const bool isOdbc = m_kind->currentIndex() == 1;
    for (QLineEdit* field : {m_host, m_database, m_user})
        m_form->setRowVisible(field, !isOdbc);
    m_form->setRowVisible(m_source, isOdbc);
    const bool isConnected = m_table->count() > 0;
    m_form->setRowVisible(m_table, isConnected);
    m_form->setRowVisible(m_query, isConnected && m_table->currentIndex() == m_table->count() - 1);
    m_go->setText(isConnected ? tr("Open") : tr("Connect"));
}

void DatabaseDialog::connectToServer() {
    m_notice->clear();
    m_connecting->start(
        tr("Connecting"),
        [location = location(), password = m_password->text()](const JobContext&) {
            if (!password.isEmpty())
                rememberPassword(location, password);
            return databaseTables(location, true);
        },
        [this](const QStringList& names) { offerTables(names); });
}

void DatabaseDialog::offerTables(const QStringList& names) {
    if (m_purpose == Purpose::Write) {
        emit connected(location());
        return accept();
    }
    for (const QString& name : names)
        m_table->addItem(tr("The table %1").arg(name.simplified()), name);
    if (names.size() > 1)
        m_table->addItem(tr("All tables, linked by their keys"), QString());
    m_table->addItem(tr("The result of a query"), QString());
    const ReadOptions& before = m_session.state().readOptions;
    if (location() == m_session.state().location) {
        m_query->setPlainText(before.query);
        m_table->setCurrentIndex(before.query.isEmpty()
                                     ? std::max(0, m_table->findData(before.sheet))
                                     : m_table->count() - 1);
    }
    showRows();
}

void DatabaseDialog::openChosen() {
    ReadOptions options{.sheet = m_table->currentData().toString()};
    const bool isQuery = m_table->currentIndex() == m_table->count() - 1;
    if (isQuery)
        options.query = m_query->toPlainText().trimmed();
    if (isQuery && options.query.isEmpty())
        return m_notice->setMessage(Notice::Kind::Problem, tr("Type the query."));
    m_session.open(location(), options,
                   isQuery || !options.sheet.isEmpty() ? Session::Tables::One
                                                       : Session::Tables::Linked);
    accept();
}

} // namespace understudy
