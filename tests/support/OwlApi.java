// Protégé's own reader and writers. Each line of standard input is one job, in tab-separated fields:
//   know FILE           resolve imports of this file's ontology IRI to it
//   save FILE FOLDER    write FOLDER/<syntax>/shop.owl in each of the five syntaxes
//   check FILE          print what is unparsed or outside OWL 2 DL, in the file or its imports
import java.io.*;
import java.util.*;
import org.semanticweb.owlapi.apibinding.OWLManager;
import org.semanticweb.owlapi.formats.*;
import org.semanticweb.owlapi.io.RDFParserMetaData;
import org.semanticweb.owlapi.model.*;
import org.semanticweb.owlapi.profiles.OWL2DLProfile;

public class OwlApi {
    static final Map<IRI, IRI> known = new HashMap<>();

    public static void main(String[] arguments) throws Exception {
        for (String line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
            String[] job = line.split("\t");
            File file = new File(job[1]);
            OWLOntology ontology = open(file);
            switch (job[0]) {
                case "know" -> known.put(ontology.getOntologyID().getOntologyIRI().get(), IRI.create(file));
                case "save" -> save(ontology, new File(job[2]));
                case "check" -> check(ontology, file);
                default -> throw new IllegalArgumentException(line);
            }
        }
    }

    static OWLOntology open(File file) throws Exception {
        OWLOntologyManager manager = OWLManager.createOWLOntologyManager();
        // An unknown import goes to a file that is not there, so that nothing is fetched.
        IRI nowhere = IRI.create(new File(file, "missing"));
        manager.getIRIMappers().set(iri -> known.getOrDefault(iri, nowhere));
        return manager.loadOntologyFromOntologyDocument(file);
    }

    static void save(OWLOntology ontology, File folder) throws Exception {
        Map<String, PrefixDocumentFormat> formats = Map.of(
            "turtle", new TurtleDocumentFormat(),
            "rdfxml", new RDFXMLDocumentFormat(),
            "owlxml", new OWLXMLDocumentFormat(),
            "functional", new FunctionalSyntaxDocumentFormat(),
            "manchester", new ManchesterSyntaxDocumentFormat());
        for (var format : formats.entrySet()) {
            format.getValue().copyPrefixesFrom(ontology.getFormat().asPrefixOWLDocumentFormat());
            ontology.saveOntology(format.getValue(), IRI.create(new File(folder, format.getKey() + "/shop.owl")));
        }
    }

    static void check(OWLOntology ontology, File file) {
        ontology.importsClosure().forEach(each -> each.getFormat().getOntologyLoaderMetaData().ifPresent(
            data -> ((RDFParserMetaData) data).getUnparsedTriples().forEach(
                triple -> System.out.println(file + "\tunparsed: " + triple))));
        new OWL2DLProfile().checkOntology(ontology).getViolations().forEach(
            violation -> System.out.println(file + "\t" + violation));
    }
}
