// The commands for a study whose sites are on other machines.

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/shared_flags.h"
#include "core/data/schema_json.h"
#include "core/io/files.h"
#include "core/workflow/run/run_json.h"
#include "core/workflow/sites/remote_sites.h"

#include <QDir>
#include <QJsonArray>

namespace understudy::cli {
namespace {

constexpr qint64 longestWait = qint64{7} * 24 * 3600;

Flag logFlag() {
    return {"log", "FOLDER", phrase("Keep every message, in and out, as a file in this folder.")};
}

Output flower(const Arguments& arguments) {
    const QString& action = arguments.operand(0);
    if (action == "setup") {
        setUpFlower(consoleProgress());
        return {{{"folder", flowerFolder()}}, phrase("Flower is set up in %1.", flowerFolder())};
    }
    if (action != "demo")
        throw badInput(phrase("There is no action \"%1\".", action), phrase("Give setup or demo."));
    const QString folder = arguments.has("out") ? arguments.text("out") : "understudy-demo";
    requireFlower();
    if (!QDir().mkpath(folder) || !QDir(folder).isEmpty())
        throw badInput(phrase("The demonstration cannot use the folder %1.", folder),
                       phrase("Name a new or empty one with --out."));
    demonstrateFlower(folder, tell, consoleProgress());
    return {{{"folder", folder}}, phrase("Every party's files are in %1.", folder)};
}

Output identity(const Arguments& arguments) {
    const QString file = arguments.text("out");
    if (!file.isEmpty())
        checkWritable(file, {Keyring::usualFolder(), Ledger().file()});
    const QString name = arguments.text("name").trimmed();
    if (arguments.has("name") && !(Keyring::exists() && Keyring::open().card().name == name)) {
        checkName(name);
        Keyring::create(name, makeTransportKeys(consoleProgress()));
    }
    const IdentityCard card = Keyring::open().card();
    QStringList lines{
        aligned({{phrase("Name"), card.name}, {phrase("Fingerprint"), card.fingerprint()}})};
    if (!file.isEmpty()) {
        writeFile(file, card.toBytes());
        lines << phrase("Wrote your card to %1. Send it to the coordinator, and tell each other "
                        "site your fingerprint yourself.",
                        file);
    }
    return {{{"name", card.name}, {"fingerprint", card.fingerprint()}}, lines.join('\n')};
}

Output describe(const Invitation& invitation) {
    const std::vector<IdentityCard> strangers =
        Keyring::exists() ? Keyring::open().strangersIn(invitation) : std::vector<IdentityCard>();
    const auto isKnown = [&](const IdentityCard& card) {
        return Keyring::exists() && std::ranges::count(strangers, card) == 0;
    };
    // An unconfirmed fingerprint is not shown, or it would be copied from here.
    const auto jsonOf = [&](const IdentityCard& card) {
        return QJsonObject{{"name", card.name},
                           {"fingerprint", isKnown(card) ? card.fingerprint() : QJsonValue()},
                           {"confirmed", isKnown(card)}};
    };
    const auto rowOf = [&](const QString& role, const IdentityCard& card) {
        return QStringList{role, card.name,
                           isKnown(card) ? card.fingerprint() : phrase("not confirmed")};
    };
    std::vector<QStringList> terms;
    QJsonArray termsJson;
    for (const Term& term : termsOf(invitation)) {
        terms.push_back({term.name, term.text});
        termsJson << QJsonObject{{"name", term.name}, {"text", term.text}};
    }
    std::vector<QStringList> people{rowOf(phrase("Coordinator"), invitation.coordinator)};
    QJsonArray sites;
    for (const IdentityCard& card : invitation.sites) {
        sites << jsonOf(card);
        people.push_back(rowOf(phrase("Site %1", sites.size()), card));
    }
    const Study& study = invitation.study;
    return {{{"title", invitation.title},
             {"fingerprint", invitation.fingerprint},
             {"address", invitation.address.toText()},
             {"epsilon", study.budget.epsilon()},
             {"delta", study.budget.delta()},
             {"method", study.method},
             {"options", optionsToJson(study.options)},
             {"schema", schemaToJson(study.declarations.schema)},
             {"terms", termsJson},
             {"coordinator", jsonOf(invitation.coordinator)},
             {"sites", sites}},
            aligned(terms) + "\n\n" + aligned(people)};
}

Output study(const Arguments& arguments) {
    const QString file = arguments.text("out");
    StudyDraft draft{.title = arguments.has("title") ? arguments.text("title")
                                                     : QFileInfo(file).completeBaseName(),
                     .request = requestOf(arguments),
                     .address = Address::fromText(arguments.text("address"))};
    for (const QString& card : arguments.texts("card"))
        draft.sites.push_back(loadCard(card));
    const Keyring keyring = Keyring::open();
    const Source source = openData(arguments, draft.request);
    checkWritable(file, source.files() + arguments.texts("card") + arguments.texts("schema")
                            << keyring.folder() << Ledger().file());
    draft.outline = source.data->outline();
    Output output = describe(publishStudy(draft, keyring, file, consoleProgress()));
    output.text += "\n\n" + phrase("Wrote %1. Send it to each site.", file);
    return output;
}

Output review(const Arguments& arguments) {
    const Invitation invitation = loadInvitation(arguments.operand(0));
    for (const QString& heard : arguments.texts("confirm")) {
        const qsizetype cut = heard.lastIndexOf('=');
        if (cut < 1)
            throw badInput(
                phrase("--confirm cannot be \"%1\".", heard),
                phrase("Write NAME=FINGERPRINT, with the name of the party who told you it."));
        Keyring::open().confirm(invitation, heard.left(cut).trimmed(), heard.mid(cut + 1));
    }
    return describe(invitation);
}

Output join(const Arguments& arguments) {
    const Invitation invitation = loadInvitation(arguments.operand(1));
    const QString approval = parseFingerprint(arguments.text("approve"));
    const Keyring keyring = Keyring::open();
    requireFlower();
    const Progress progress = consoleProgress();
    const Source source = openSource(arguments.operand(0), readOptionsOf(arguments), progress);
    tellHolder(source.data->notes);
    Participation participation(source, invitation, approval, keyring, Ledger(), progress,
                                rowsAreUnit(arguments));
    tellHolder(participation.notes().showToHolder());
    const Contribution given =
        attendStudy(participation, invitation, keyring, arguments.text("log"), progress);

    QJsonObject json{{"epsilon", given.charged.epsilon},
                     {"delta", given.charged.delta},
                     {"messages", static_cast<qint64>(given.answers)},
                     {"resumed", given.resumed},
                     {"bytes", static_cast<qint64>(given.bytes)}};
    QString cost = phrase("This is practice data, so nothing was charged.");
    if (!source.practice) {
        const Account account = Ledger().account(source.identity);
        json["total"] = spendingToJson(account.spent);
        cost = given.resumed ? phrase("It went on under its earlier charge, and spent no more.")
                             : phrase("It spent %1, and the data has now spent %2 in all.",
                                      given.charged.text(),
                                      Guarantee{account.spent, account.unit()}.shortText());
    }
    return {json, phrase("The run is over. This site sent %1 messages, of %2 bytes together. %3",
                         given.answers, given.bytes, cost)};
}

Output coordinate(const Arguments& arguments) {
    const Invitation invitation = loadInvitation(arguments.operand(0));
    const Keyring keyring = Keyring::open();
    ExportRequest output = exportOf(arguments);
    output.inputs << arguments.operand(0) << keyring.folder();
    checkExport(output, invitation.study.outline.kind, {}, invitation.study.outline.dialect);
    HostOptions options{.link = {.listenOn = arguments.text("listen")},
                        .waitSeconds = arguments.whole("wait", 1, longestWait),
                        .logFolder = arguments.text("log"),
                        .startsAfresh = arguments.has("afresh")};
    if (!options.startsAfresh && isUnfinished(invitation))
        tell(phrase("Resuming the unfinished run of this study."));
    if (const auto seconds = arguments.whole("patience", 1, longestWait))
        options.link.patienceSeconds = static_cast<double>(*seconds);
    options.link.onNews = [gone = QStringList()](const std::vector<SiteNews>& sites) mutable {
        for (const SiteNews& site : sites) {
            if (site.state == SiteNews::State::DroppedOut && !gone.contains(site.name)) {
                gone << site.name;
                tell(phrase("%1 has dropped out.", site.name));
            }
        }
    };
    const Progress progress = consoleProgress();
    const Run run = hostStudy(invitation, keyring, options, progress.part(0, 0.9));
    return describeExport(exportRun(run, output, progress.part(0.9, 1)));
}

Flags studyFlags() {
    using Use = Flag::Use;
    Flags shared = requestFlags();
    const QStringList wanted{"delta",   "schema", "label",  "set",
                             "encoder", "preset", "person", "max-rows-per-person"};
    std::erase_if(shared, [&](const Flag& flag) { return !wanted.contains(flag.name); });
    return Flags{
               {"epsilon", "E", phrase("The privacy budget ε of the result."), Use::Required},
               {"method", "M",
                phrase("A method that works across sites; for a table, by default aim.")},
               {"address", "HOST:PORT", phrase("Where sites reach this machine."), Use::Required},
               {"out", "FILE", phrase("The study file, such as stays.usstudy."), Use::Required},
               {"card", "FILE", phrase("A site's card; give one for each."), Use::Repeatable},
               {"title", "TEXT", phrase("The study's name; by default, the file's.")},
               {"different-people",
                {},
                phrase("Declare that nobody is at two sites, so that each may spend all of ε.")}} +
           shared + readFlags();
}

} // namespace

std::vector<Command> studyCommands() {
    return {
        {"flower",
         phrase("ACTION is setup, to install what connects sites, or demo, to try three here."),
         {"ACTION"},
         {{"out", "FOLDER", phrase("For the demonstration's files; by default understudy-demo.")}},
         flower},
        {"identity",
         phrase("Make or show the keys by which a study's other parties know you."),
         {},
         {{"name", "NAME", phrase("Make an identity with this name, such as your hospital's.")},
          {"out", "FILE", phrase("Write your public card, such as north.uscard.")}},
         identity},
        {"study",
         phrase("Write a study for sites to approve. Of DATA, it takes only the columns' names."),
         {"DATA"},
         studyFlags(),
         study},
        {"review",
         phrase("Show what a study asks of a site, and who takes part."),
         {"STUDY"},
         {{"confirm", "NAME=FINGERPRINT", phrase("Remember a fingerprint that its owner told you."),
           Flag::Use::Repeatable}},
         review},
        {"join",
         phrase("Take part in one run of a study as a site, and charge DATA for it."),
         {"DATA", "STUDY"},
         Flags{{"approve", "FINGERPRINT", phrase("The study's fingerprint, as review shows it."),
                Flag::Use::Required},
               unitFlag(),
               logFlag()} +
             readFlags(),
         join},
        {"coordinate",
         phrase("Run your study once its sites have joined, and write the synthetic data."),
         {"STUDY"},
         exportFlags() +
             Flags{{"listen", "HOST", phrase("The interface; by default, the study's host.")},
                   {"wait", "SECONDS", phrase("Give up unless all sites have joined by then.")},
                   {"patience", "SECONDS",
                    phrase("How long a site may take over one message; by default 1800.")},
                   {"afresh",
                    {},
                    phrase("Give up an unfinished run, in place of resuming it. Every site pays "
                           "again.")},
                   logFlag()},
         coordinate}};
}

} // namespace understudy::cli
