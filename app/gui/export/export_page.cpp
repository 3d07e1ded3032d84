#include "app/gui/export/export_page.h"

#include "app/gui/export/export_names.h"
#include "app/gui/export/parties_form.h"
#include "app/gui/export/release_view.h"
#include "app/gui/export/verdict_notice.h"
#include "app/gui/shell/database_dialog.h"
#include "core/data/expression/bound_expression.h"
#include "core/io/databases/database.h"
#include "core/io/places.h"
#include "core/workflow/release/release_folder.h"
#include "core/workflow/release/report.h"
#include "core/workflow/release/sampling.h"
#include "core/workflow/run/model_file.h"
#include "core/workflow/sources/side_inputs.h"
#include "widgets/expression_editor.h"
#include "widgets/notice.h"
#include "widgets/parts.h"
#include "widgets/pdf.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDesktopServices>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QRegularExpressionValidator>
#include <QSpinBox>

#include <cmath>

namespace understudy {
namespace {

bool canBeBalanced(const Domain& domain, const QString& column) {
    try {
        return selectionsByValue(domain, {}, column).size() > 1;
    } catch (const Error&) {
        return false;
    }
}

QStringList filesOf(const ExportRequest& request) {
    QStringList files{request.dataFile, request.reportFile, request.modelFile};
    files.removeAll(QString());
    return files;
}

} // namespace

ExportPage::ExportPage(Session& session)
    : Page(session, "export", tr("Export"),
           tr("Write the data with what its recipient should know. Exporting costs nothing, "
              "however often you do it."),
           Needs::Run),
      m_writing(addJob()),
      m_kind(new QComboBox),
      m_format(new QComboBox),
      m_file(new QLineEdit),
      m_toServer(namedButton(tr("Ser&ver…"), "toServer")),
      m_table(new QLineEdit),
      m_rows(new QSpinBox),
      m_column(new QComboBox),
      m_value(new QComboBox),
      m_where(new ExpressionEditor(ExpressionEditor::Kind::Condition, "where", tr("Condition"),
                                   "age >= 65 and age < 80")),
      m_balance(new QComboBox),
      m_seed(new QLineEdit),
      m_form(new QFormLayout),
      m_report(new QComboBox),
      m_withModel(new QCheckBox(tr("Save the &model too, to draw more records later"))),
      m_withClusters(new QCheckBox(tr("Name the cl&uster that drew each record"))),
      m_run(plainLabel()),
      m_verdict(new VerdictNotice(session.jobs())),
      m_view(new ReleaseView(session.jobs())),
      m_copied(new Notice),
      m_files(hintLabel()),
      m_export(primaryButton(tr("&Export"))) {
    auto* cards = new QWidget;
    auto* stack = new QVBoxLayout(cards);
    stack->setContentsMargins({});
    stack->addWidget(new PartiesForm(session));
    stack->addWidget(makeForm(), 1);
    auto* footer = new QHBoxLayout;
    footer->addWidget(m_files, 1);
    footer->addWidget(m_export);
    auto* choices = new QVBoxLayout;
    choices->addWidget(scrolling(cards), 1);
    choices->addLayout(footer);
    auto* columns = new QHBoxLayout;
    columns->addLayout(choices, 4);
    columns->addLayout(makeSummary(), 5);
    body()->addLayout(columns, 1);
    refreshOn({&Session::currentRunChanged});
    connect(m_writing, &Job::runningChanged, m_export, &QWidget::setDisabled);
    // An evaluation may end while this page is on show.
    connect(&session.jobs(), &JobRunner::activityChanged, this, [this](const QString& title) {
        if (title.isEmpty())
            invalidate();
    });
    connect(&session, &Session::partiesChanged, this, &ExportPage::showFiles);
    connect(m_verdict, &VerdictNotice::evaluationRequested, this,
            [this] { emit pageRequested("evaluate"); });
}

QWidget* ExportPage::makeForm() {
    m_kind->setObjectName("kind");
    m_kind->addItem(tr("A release: one folder, ready to hand over"), "release");
    m_kind->addItem(tr("Only the data and its privacy report"), "files");
    m_format->setObjectName("format");
    m_rows->setObjectName("rows");
    m_rows->setRange(1, 1'000'000'000);
    m_rows->setGroupSeparatorShown(true);
    m_report->addItem(tr("A web page, to read and sign (.html)"), "html");
    m_report->setObjectName("report");
    m_report->addItem(tr("A document, to print and sign (.pdf)"), "pdf");
    m_report->addItem(tr("JSON, for programs (.json)"), "json");
    m_withModel->setChecked(true);
    m_export->setObjectName("write");

    m_balance->setObjectName("balance");
    m_balance->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_balance->setToolTip(tr("Each value of this column gets equally many records."));
    m_seed->setObjectName("drawSeed");
    m_seed->setValidator(
        new QRegularExpressionValidator(QRegularExpression("[0-9]{0,19}"), m_seed));
    m_seed->setPlaceholderText(tr("automatic"));
    m_seed->setToolTip(tr("The same number draws the same records from this model again. It does "
                          "not touch the privacy noise."));

    m_form->addRow(tr("&Write"), m_kind);
    m_form->addRow(tr("F&ormat"), m_format);
    m_form->addRow(tr("Save as"), makeFileRow());
    m_table->setObjectName("outTable");
    m_table->setPlaceholderText(tr("as the real one; synthetic_* adds a prefix"));
    connect(m_table, &QLineEdit::textChanged, this, &ExportPage::showFiles);
    m_form->addRow(tr("New &table"), m_table);
    m_form->addRow(tr("&Records"), m_rows);
    m_form->addRow(tr("Which"), makeConditionRow());
    m_form->addRow(tr("O&nly where"), m_where);
    m_form->addRow(tr("&Balance by"), m_balance);
    m_form->addRow(tr("&Seed"), m_seed);
    m_form->addRow(tr("&Privacy report"), m_report);
    m_withClusters->setObjectName("withClusters");
    m_form->addRow(QString(), m_withClusters);
    m_form->addRow(QString(), m_withModel);
    auto* card = new Card(tr("What to write"));
    card->body()->addLayout(m_form);
    card->body()->addStretch();

    for (QComboBox* box : {m_kind, m_format}) {
        connect(box, &QComboBox::activated, this, [this] {
            m_file->setText(nameFor(
                isServerLocation(m_file->text())
                    ? freshStem(QDir(documentsFolder()), session().currentRun()->run.statement)
                    : stemOf(m_file->text(), m_format)));
            showFiles();
        });
    }
    for (QComboBox* box : {m_report, m_column, m_value, m_balance})
        connect(box, &QComboBox::activated, this, &ExportPage::showFiles);
    connect(m_rows, &QSpinBox::valueChanged, this, &ExportPage::showFiles);
    connect(m_where, &ExpressionEditor::changed, this, &ExportPage::showFiles);
    connect(m_withModel, &QCheckBox::toggled, this, &ExportPage::showFiles);
    connect(m_export, &QPushButton::clicked, this, [this] { attempt([this] { write(); }); });
    return card;
}

QLayout* ExportPage::makeFileRow() {
    m_file->setObjectName("file");
    m_file->setAccessibleName(tr("Save as"));
    auto* choose = new QPushButton(tr("&Choose…"));
    connect(choose, &QPushButton::clicked, this, &ExportPage::browse);
    connect(m_file, &QLineEdit::textChanged, this, &ExportPage::followFileName);
    auto* row = new QHBoxLayout;
    row->addWidget(m_file, 1);
    row->addWidget(choose);
    row->addWidget(m_toServer);
    m_toServer->setToolTip(tr("Write new tables on a PostgreSQL or ODBC server."));
    connect(m_toServer, &QPushButton::clicked, this, [this] {
        auto* dialog = new DatabaseDialog(session(), DatabaseDialog::Purpose::Write, this);
        connect(dialog, &DatabaseDialog::connected, m_file, &QLineEdit::setText);
        dialog->open();
    });
    return row;
}

QLayout* ExportPage::makeConditionRow() {
    m_column->setObjectName("whereColumn");
    m_column->setAccessibleName(tr("Which records"));
    m_value->setObjectName("whereValue");
    m_value->setAccessibleName(tr("Value"));
    auto* row = new QHBoxLayout;
    for (QComboBox* box : {m_column, m_value}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        row->addWidget(box, 1);
    }
    connect(m_column, &QComboBox::currentIndexChanged, this, &ExportPage::offerValues);
    return row;
}

QLayout* ExportPage::makeSummary() {
    m_copied->setObjectName("copied");
    auto* layout = new QVBoxLayout;
    layout->addWidget(m_run);
    layout->addWidget(m_verdict);
    layout->addWidget(m_copied);
    layout->addWidget(m_view, 1);
    return layout;
}

void ExportPage::showEvent(QShowEvent* event) {
    // The verdict and the ledger may have changed on another page.
    invalidate();
    Page::showEvent(event);
}

void ExportPage::refresh() {
    const Run& run = session().currentRun()->run;
    m_verdict->showRun(run);
    if (std::exchange(m_model, run.model) == run.model)
        return showFiles();
    const Statement& statement = run.statement;
    const Domain& domain = m_model->domain();
    notice()->clear();
    offerFormats(domain, !statement.request.links.empty());
    showLinks(statement.request.links);
    offerConditions(domain);
    offerSelections(domain);
    m_form->setRowVisible(m_withClusters, canNameClusters(*run.model));
    const QDir folder = m_file->text().isEmpty() || isServerLocation(m_file->text())
                            ? QDir(documentsFolder())
                            : QFileInfo(m_file->text()).dir();
    m_file->setText(QDir::toNativeSeparators(nameFor(freshStem(folder, statement))));
    m_rows->setValue(
        static_cast<int>(std::min<double>(std::round(domain.records), m_rows->maximum())));
    m_run->setText((statement.dataName.isEmpty()
                        ? runTitle(run)
                        : tr("%1, from %2").arg(runTitle(run), statement.dataName)) +
                   ". " + statement.origin);
    showFiles();
}

bool ExportPage::isRelease() const {
    return m_kind->currentData() == "release";
}

bool ExportPage::isFolderOfFiles() const {
    return isFolderOfTables(m_format->currentData().toString(),
                            !session().currentRun()->run.statement.request.links.empty());
}

QString ExportPage::nameFor(const QString& stem) const {
    return isRelease() || isFolderOfFiles()
               ? stem
               : withExtension(stem, m_format->currentData().toString());
}

void ExportPage::offerFormats(const Domain& domain, bool isLinked) {
    m_format->clear();
    for (const QString& extension : dataFormats(domain.kind, isLinked))
        m_format->addItem(formatName(extension, domain.kind, isLinked), extension);
    m_format->setCurrentIndex(m_format->findData(usualFormat(domain, isLinked)));
    m_toServer->setVisible(domain.kind == DataKind::Table);
}

void ExportPage::showLinks(const Links& links) {
    static_cast<QLabel*>(m_form->labelForField(m_rows))
        ->setText(links.empty() ? tr("&Records") : tr("Peop&le"));
    m_rows->setToolTip(
        links.empty() ? tr("It starts at the noisy number of real records.")
                      : plainToolTip(tr("The rows of \"%1\". Each comes with its rows in the other "
                                        "tables, and the conditions below are about them.")
                                         .arg(links.person)));
    QStringList copied = links.names();
    copied.removeIf([&](const QString& name) { return !links.table(name).isPublic; });
    m_copied->setMessage(Notice::Kind::Warning,
                         copied.isEmpty()
                             ? QString()
                             : tr("Stated to be public, and copied whole without protection: %1.")
                                   .arg(copied.join(", ")));
}

void ExportPage::offerConditions(const Domain& domain) {
    m_column->clear();
    m_column->addItem(tr("All kinds"), QString());
    if (!domain.classes.empty())
        m_column->addItem(tr("Only the class"), "label");
    for (const Column& column : domain.columns) {
        if (column.isModelled())
            m_column->addItem(tr("Only where %1 is").arg(column.name.simplified()), column.name);
    }
}

void ExportPage::offerSelections(const Domain& domain) {
    QStringList modelled;
    m_balance->clear();
    m_balance->addItem(tr("Nothing"), QString());
    if (!domain.classes.empty())
        m_balance->addItem(tr("The class"), "label");
    for (const Column& column : domain.columns) {
        if (column.isModelled())
            modelled << column.name;
        if (column.isModelled() && canBeBalanced(domain, column.name))
            m_balance->addItem(column.name.simplified(), column.name);
    }
    m_where->setText({});
    m_where->setColumns(modelled, [model = m_model](const QString& name) {
        return typesOf(model->domain().columns)(name);
    });
    m_form->setRowVisible(m_where, domain.kind == DataKind::Table);
    m_form->setRowVisible(m_balance, m_balance->count() > 1);
}

void ExportPage::offerValues() {
    m_value->clear();
    m_value->setVisible(m_column->currentIndex() > 0);
    if (m_column->currentIndex() <= 0)
        return;
    const Domain& domain = m_model->domain();
    for (const ClassLabel& label : domain.classes)
        m_value->addItem(label.name, label.name);
    const auto column =
        std::ranges::find(domain.columns, m_column->currentData().toString(), &Column::name);
    m_value->setEditable(column != domain.columns.end() && column->isNumeric());
    if (column == domain.columns.end() || column->isNumeric())
        return;
    for (const QString& value : column->values)
        m_value->addItem(value, value);
    if (column->nullable)
        m_value->addItem(tr("(missing)"), QString());
}

void ExportPage::browse() {
    // write() asks before replacing, for all of the files at once.
    const QString path = QFileDialog::getSaveFileName(this, tr("Save as"), m_file->text(), {},
                                                      nullptr, QFileDialog::DontConfirmOverwrite);
    if (!path.isEmpty())
        m_file->setText(QDir::toNativeSeparators(path));
}

void ExportPage::followFileName() {
    const QString extension = extensionIn(m_file->text().trimmed(), m_format);
    // A name with a format's extension is that of a file.
    if (!extension.isEmpty() || isServerLocation(m_file->text().trimmed()))
        m_kind->setCurrentIndex(m_kind->findData("files"));
    if (const int format = m_format->findData(extension);
        format >= 0 && !isRelease() && !(extension.isEmpty() && isFolderOfFiles()))
        m_format->setCurrentIndex(format);
    showFiles();
}

void ExportPage::showFiles() {
    const RunEntry* entry = session().currentRun();
    if (entry == nullptr || entry->run.model != m_model)
        return;
    const ExportRequest request = chosen();
    QStringList names;
    for (const QString& file : filesOf(request))
        names << QFileInfo(file).fileName();
    if (!request.releaseFolder.isEmpty())
        names.prepend(tr("the folder \"%1\"").arg(QFileInfo(request.releaseFolder).fileName()));
    m_files->setText(names.isEmpty()
                         ? QString()
                         : tr("It writes %1.").arg(QLocale().createSeparatedList(names)));
    m_form->setRowVisible(m_report, !isRelease());
    m_form->setRowVisible(m_format, !isServerLocation(request.dataFile));
    m_form->setRowVisible(m_table, isDatabase(request.dataFile));
    m_view->preview(entry->run, request);
}

ExportRequest ExportPage::chosen() const {
    ExportRequest request{.renderPdf = htmlToPdf, .parties = session().state().parties};
    const QString typed = QDir::fromNativeSeparators(m_file->text().trimmed());
    if (typed.isEmpty())
        return request;
    const QString path = QDir::cleanPath(
        QDir(documentsFolder())
            .absoluteFilePath(typed.startsWith("~/") ? QDir::homePath() + typed.mid(1) : typed));
    const bool isServer = isServerLocation(typed);
    const QString stem =
        isServer ? freshStem(QDir(documentsFolder()), session().currentRun()->run.statement)
                 : stemOf(path, m_format);
    if (isRelease() && !isServer) {
        request.releaseFolder = path;
        request.format = m_format->currentData().toString();
    } else {
        request.dataFile = isServer ? typed : nameFor(stem);
        if (isDatabase(request.dataFile))
            request.table = m_table->text().trimmed();
        else if (isFolderOfFiles())
            request.format = m_format->currentData().toString();
        const QString report = defaultReportFile(isServer ? stem : request.dataFile);
        request.reportFile =
            report.left(report.lastIndexOf('.') + 1) + m_report->currentData().toString();
    }
    if (m_withModel->isChecked())
        request.modelFile = withExtension(stem, modelExtension);
    request.rows = m_rows->value();
    if (m_column->currentIndex() > 0)
        request.where << m_column->currentData().toString() + '=' +
                             (m_value->isEditable() ? m_value->currentText()
                                                    : m_value->currentData().toString());
    // In brackets, `a=b` compares two columns and is not taken for a column and its value.
    if (const QString condition = m_where->text(); !condition.isEmpty())
        request.where << '(' + condition + ')';
    request.namesClusters = m_withClusters->isChecked() && !m_withClusters->isHidden();
    request.balance = m_balance->currentData().toString();
    if (!m_seed->text().isEmpty())
        request.seed = m_seed->text().toULongLong();
    return request;
}

void ExportPage::write() {
    const RunEntry entry = *session().currentRun();
    ExportRequest request = chosen();
    if (request.dataFile.isEmpty() && request.releaseFolder.isEmpty())
        throw badInput(tr("The file has no name."), tr("Type one, or choose a place."));
    if (!m_where->text().isEmpty() && !m_where->isValid())
        throw badInput(tr("The condition has a mistake."), tr("Correct it, or empty its field."));
    if (session().source())
        request.inputs = session().source()->files();
    if (QFileInfo::exists(entry.location))
        request.inputs << inputFiles(entry.location);
    for (const QString& file :
         entry.run.statement.request.sites.files + session().request().sites.files)
        request.inputs << inputFiles(file);
    request.inputs << optionFiles(entry.run.statement.request.options);
    checkExport(request, entry.run.model->domain().kind, entry.run.statement.request.links,
                entry.run.model->domain().dialect);
    if (const QString objection = m_verdict->objection();
        !objection.isEmpty() && !entry.run.statement.practice &&
        !confirm(this, tr("Export data that was found unfit?"), objection, tr("Export it anyway")))
        return;
    QStringList existing = filesOf(request);
    existing.removeIf(
        [](const QString& file) { return !QFileInfo::exists(file) || isDatabase(file); });
    if (!existing.isEmpty() &&
        !confirm(this, tr("Replace these files?"), existing.join('\n'), tr("Replace")))
        return;
    notice()->clear();
    m_writing->start(
        tr("Exporting"),
        [run = entry.run, request](const JobContext& job) {
            return exportRun(run, request, job.progress);
        },
        [this, run = entry.run](const Exported& exported) {
            session().markSaved(run);
            showExported(exported);
        });
}

void ExportPage::showExported(const Exported& exported) {
    QStringList lines{tr("%1 synthetic records were exported:").arg(countText(exported.rows))};
    QStringList tables;
    for (const auto& [name, rows] : exported.tables)
        tables << tr("%1 in %2").arg(countText(rows), name);
    if (!tables.isEmpty())
        lines = {tr("%1 synthetic people were exported. Rows: %2.")
                     .arg(countText(exported.rows), tables.join(", "))};
    const QString& folder = exported.releaseFolder;
    QStringList inside;
    for (const QString& file : exported.files) {
        if (!folder.isEmpty() && file.startsWith(folder + '/'))
            inside << file.mid(folder.size() + 1);
        else
            lines << QDir::toNativeSeparators(file);
    }
    if (!folder.isEmpty())
        lines.insert(1,
                     tr("%1 holds %2.").arg(QDir::toNativeSeparators(folder), inside.join(", ")));
    if (!exported.statement.practice)
        lines << describeTotal(exported.statement);
    notice()->setMessage(exported.warnings.isEmpty() ? Notice::Kind::Success
                                                     : Notice::Kind::Warning,
                         (lines + exported.warnings).join('\n'));
    notice()->addButton(
        tr("Open the folder"),
        [file = exported.files.value(isFileLocation(exported.files.value(0)) ? 0 : 1)] {
            QDesktopServices::openUrl(QUrl::fromLocalFile(QFileInfo(file).absolutePath()));
        });
}

} // namespace understudy
