#pragma once

#include "app/gui/shell/session.h"

#include <QDialog>

class QComboBox;
class QFormLayout;
class QLineEdit;
class QPlainTextEdit;
class QPushButton;

namespace understudy {

class Notice;

/// Asks for a database server and its password, which is kept in memory only. It deletes itself.
class DatabaseDialog : public QDialog {
    Q_OBJECT

public:
    enum class Purpose {
        Read,  ///< It then asks for the table or the query, and opens that in the session.
        Write, ///< It ends with connected().
    };

    DatabaseDialog(Session& session, Purpose purpose, QWidget* parent);

signals:
    void connected(const QString& location);

private:
    QLineEdit* addField(const QString& title, const char* name, const QString& example);
    void showLocation(const QString& location);
    QString location() const;
    void showRows();
    void connectToServer();
    void offerTables(const QStringList& names);
    void openChosen();

    Session& m_session;
    Purpose m_purpose;
    Job* m_connecting;
    QFormLayout* m_form;
    QComboBox* m_kind;
    QLineEdit* m_host = nullptr;
    QLineEdit* m_database = nullptr;
    QLineEdit* m_user = nullptr;
    QLineEdit* m_source = nullptr;
    QLineEdit* m_password = nullptr;
    QComboBox* m_table;
    QPlainTextEdit* m_query;
    Notice* m_notice;
    QPushButton* m_go;
    QString m_parameters; ///< Of the location that it started from, such as "sslmode=require".
};

} // namespace understudy
