// For each file named in the arguments, prints every assertion about named individuals that HermiT
// finds to be entailed, or "inconsistent". Data values are tried from 0 to 5.
import java.io.File;
import java.util.*;
import org.semanticweb.HermiT.Reasoner;
import org.semanticweb.owlapi.apibinding.OWLManager;
import org.semanticweb.owlapi.model.*;

public class Entailed {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            OWLOntologyManager manager = OWLManager.createOWLOntologyManager();
            OWLDataFactory make = manager.getOWLDataFactory();
            OWLOntology ontology = manager.loadOntologyFromOntologyDocument(new File(file));
            Reasoner hermit = new Reasoner(ontology);
            if (!hermit.isConsistent()) {
                System.out.println(file + "\tinconsistent");
                continue;
            }
            for (OWLNamedIndividual a : ontology.getIndividualsInSignature()) {
                Map<String, OWLClassExpression> claims = new HashMap<>();
                for (OWLClass c : ontology.getClassesInSignature())
                    if (!c.isBuiltIn()) claims.put("type " + name(c), c);
                for (OWLNamedIndividual b : ontology.getIndividualsInSignature()) {
                    if (!a.equals(b)) claims.put("sameAs " + name(b), make.getOWLObjectOneOf(b));
                    for (OWLObjectProperty p : ontology.getObjectPropertiesInSignature())
                        claims.put(name(p) + " " + name(b), make.getOWLObjectHasValue(p, b));
                }
                for (OWLDataProperty p : ontology.getDataPropertiesInSignature())
                    for (int n = 0; n <= 5; n++)
                        claims.put(name(p) + " " + n, make.getOWLDataHasValue(p, make.getOWLLiteral(n)));
                // Each claim is refuted afresh: HermiT's cached instances are not always right.
                claims.forEach((claim, members) -> {
                    if (!hermit.isSatisfiable(make.getOWLObjectIntersectionOf(
                            make.getOWLObjectOneOf(a), make.getOWLObjectComplementOf(members))))
                        System.out.println(file + "\t" + name(a) + " " + claim);
                });
            }
        }
    }

    static String name(OWLEntity entity) {
        return entity.getIRI().getFragment();
    }
}
