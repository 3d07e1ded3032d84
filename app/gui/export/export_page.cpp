#include "app/gui/export/export_page.h"

#include "core/data/expression/bound_expression.h"
#include "core/io/tables/database.h"
#include "core/io/write.h"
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
#include <QStandardPaths>

#include <cmath>

namespace understudy {
namespace {

QString formatName(const QString& extension, DataKind kind) {
    if (extension.isEmpty())
        return kind == DataKind::Table ? ExportPage::tr("A folder of CSV files")
                                       : ExportPage::tr("A folder of PNG images");
    const QString name = extension == "xlsx"         ? ExportPage::tr("Excel workbook")
                         : extension == "sqlite"     ? ExportPage::tr("SQLite database")
                         : extension == "npz"        ? ExportPage::tr("NumPy arrays")
                         : extension.endsWith(".gz") ? ExportPage::tr("Compressed text")
                                                     : extension.toUpper();
    return QStringLiteral("%1 (.%2)").arg(name, extension);
}

QString withExtension(const QString& stem, const QString& extension) {
    return extension.isEmpty() ? stem : stem + '.' + extension;
}

/// The longest of the list's extensions that `path` has; empty if none.
QString extensionIn(const QString& path, const QComboBox* formats) {
    QString longest;
    for (int index = 0; index < formats->count(); ++index) {
        const QString extension = formats->itemData(index).toString();
        if (path.endsWith('.' + extension, Qt::CaseInsensitive) &&
            extension.size() > longest.size())
            longest = extension;
    }
    return longest;
}

QString stemOf(const QString& path, const QComboBox* formats) {
    const QString extension = extensionIn(path, formats);
    return extension.isEmpty() ? path : path.chopped(extension.size() + 1);
}

QString documentsFolder() {
    const QString folder = QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation);
    return QFileInfo(folder).isDir() ? folder : QDir::homePath();
}

/// A name in `folder` that no earlier export has. It tells the data's name only if that is public.
QString freshStem(const QDir& folder, const Statement& statement) {
    static const QRegularExpression odd(R"([^\w-]+)",
                                        QRegularExpression::UseUnicodePropertiesOption);
    const QString dataName =
        shareable(statement).dataName.section('.', 0, 0).left(60).toLower().replace(odd, "-");
    const QString base = dataName.isEmpty() ? "synthetic" : dataName + "-synthetic";
    QString name = base;
    for (int number = 2; !folder.entryList({name, name + ".*"}).isEmpty(); ++number)
        name = base + '-' + QString::number(number);
    return folder.filePath(name);
}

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
           tr("Write the synthetic data with its privacy report. Exporting costs nothing, however "
              "often you do it."),
           Needs::Run),
      m_writing(addJob()),
      m_format(new QComboBox),
      m_file(new QLineEdit),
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
      m_run(plainLabel()),
      m_promise(plainLabel()),
      m_copied(new Notice),
      m_files(hintLabel()),
      m_export(primaryButton(tr("&Export"))) {
    auto* columns = new QHBoxLayout;
    columns->addWidget(makeForm(), 3);
    columns->addWidget(makeSummary(), 2);
    body()->addLayout(columns);
    body()->addStretch();
    refreshOn({&Session::currentRunChanged});
    connect(m_writing, &Job::runningChanged, m_export, &QWidget::setDisabled);
}

QWidget* ExportPage::makeForm() {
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

    m_form->setVerticalSpacing(12);
    m_form->addRow(tr("F&ormat"), m_format);
    m_form->addRow(tr("Save as"), makeFileRow());
    m_form->addRow(tr("&Records"), m_rows);
    m_form->addRow(tr("Which"), makeConditionRow());
    m_form->addRow(tr("O&nly where"), m_where);
    m_form->addRow(tr("&Balance by"), m_balance);
    m_form->addRow(tr("&Seed"), m_seed);
    m_form->addRow(tr("&Privacy report"), m_report);
    m_form->addRow(QString(), m_withModel);
    auto* card = new Card(tr("What to write"));
    card->body()->addLayout(m_form);
    card->body()->addStretch();
    card->body()->addWidget(m_export, 0, Qt::AlignRight);

    connect(m_format, &QComboBox::activated, this, [this] {
        m_file->setText(
            withExtension(stemOf(m_file->text(), m_format), m_format->currentData().toString()));
    });
    connect(m_report, &QComboBox::activated, this, &ExportPage::showFiles);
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

QWidget* ExportPage::makeSummary() {
    auto* card = new Card(tr("What you are releasing"));
    card->body()->addWidget(m_run);
    card->body()->addWidget(m_promise);
    m_copied->setObjectName("copied");
    card->body()->addWidget(m_copied);
    card->body()->addWidget(
        hintLabel(tr("Synthetic records suit exploring, teaching and building models. Ordinary "
                     "significance tests on them give false discoveries.")));
    card->body()->addSpacing(6);
    card->body()->addWidget(headingLabel(tr("Files")));
    card->body()->addWidget(m_files);
    card->body()->addStretch();
    return card;
}

void ExportPage::refresh() {
    const Run& run = session().currentRun()->run;
    if (std::exchange(m_model, run.model) == run.model)
        return;
    const Statement& statement = run.statement;
    const Domain& domain = m_model->domain();
    notice()->clear();
    offerFormats(domain.kind, !statement.request.links.empty());
    showLinks(statement.request.links);
    offerConditions(domain);
    offerSelections(domain);
    const QDir folder =
        m_file->text().isEmpty() ? QDir(documentsFolder()) : QFileInfo(m_file->text()).dir();
    m_file->setText(QDir::toNativeSeparators(
        withExtension(freshStem(folder, statement), m_format->currentData().toString())));
    m_rows->setValue(
        static_cast<int>(std::min<double>(std::round(domain.records), m_rows->maximum())));
    m_run->setText(QStringLiteral("%1\n%2").arg(runTitle(run), statement.dataName));
    m_promise->setText((guaranteeText(statement) + ". " + statement.origin).trimmed());
}

void ExportPage::offerFormats(DataKind kind, bool isLinked) {
    QStringList extensions = writableExtensions(kind);
    if (isLinked) {
        // The workbook needs its plugin.
        extensions.removeIf([](const QString& extension) { return extension != "xlsx"; });
        extensions = QStringList{QString()} + extensions + databaseExtensions().mid(0, 1);
    }
    m_format->clear();
    for (const QString& extension : extensions)
        m_format->addItem(formatName(extension, kind), extension);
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
    const int format = m_format->findData(extensionIn(m_file->text().trimmed(), m_format));
    if (format >= 0)
        m_format->setCurrentIndex(format);
    showFiles();
}

void ExportPage::showFiles() {
    QStringList names;
    for (const QString& file : filesOf(chosen()))
        names << QFileInfo(file).fileName();
    m_files->setText(names.join('\n'));
}

ExportRequest ExportPage::chosen() const {
    ExportRequest request{.renderPdf = htmlToPdf};
    const QString typed = QDir::fromNativeSeparators(m_file->text().trimmed());
    if (typed.isEmpty())
        return request;
    const QString path = QDir::cleanPath(
        QDir(documentsFolder())
            .absoluteFilePath(typed.startsWith("~/") ? QDir::homePath() + typed.mid(1) : typed));
    const QString stem = stemOf(path, m_format);
    request.dataFile = withExtension(stem, m_format->currentData().toString());
    const QString report = defaultReportFile(request.dataFile);
    request.reportFile =
        report.left(report.lastIndexOf('.') + 1) + m_report->currentData().toString();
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
    request.balance = m_balance->currentData().toString();
    if (!m_seed->text().isEmpty())
        request.seed = m_seed->text().toULongLong();
    return request;
}

void ExportPage::write() {
    const RunEntry entry = *session().currentRun();
    ExportRequest request = chosen();
    if (request.dataFile.isEmpty())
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
    checkExport(request, entry.run.model->domain().kind, entry.run.statement.request.links);
    QStringList existing = filesOf(request);
    existing.removeIf([](const QString& file) { return !QFileInfo::exists(file); });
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
    for (const QString& file : exported.files)
        lines << QDir::toNativeSeparators(file);
    if (!exported.statement.practice)
        lines << describeTotal(exported.statement);
    notice()->setMessage(exported.warnings.isEmpty() ? Notice::Kind::Success
                                                     : Notice::Kind::Warning,
                         (lines + exported.warnings).join('\n'));
    notice()->addButton(tr("Open the folder"), [file = exported.files.value(0)] {
        QDesktopServices::openUrl(QUrl::fromLocalFile(QFileInfo(file).absolutePath()));
    });
}

} // namespace understudy
