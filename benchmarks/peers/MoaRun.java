import com.yahoo.labs.samoa.instances.Instance;
import java.util.ArrayList;
import moa.classifiers.Classifier;
import moa.options.ClassOption;
import moa.streams.ArffFileStream;

/** Test-then-train on an ARFF file held in memory. Prints the accuracy and the seconds of each of several passes. */
public class MoaRun {
    public static void main(String[] arguments) throws Exception {
        ArffFileStream stream = new ArffFileStream(arguments[0], -1);
        stream.prepareForUse();
        ArrayList<Instance> rows = new ArrayList<>();
        while (stream.hasMoreInstances()) rows.add(stream.nextInstance().getData());
        for (int pass = 0; pass < Integer.parseInt(arguments[2]); pass++) {
            Classifier learner = (Classifier) ClassOption.cliStringToObject(arguments[1], Classifier.class, null);
            learner.setModelContext(stream.getHeader());
            learner.prepareForUse();
            int right = 0;
            long start = System.nanoTime();
            for (Instance row : rows) {
                if (learner.correctlyClassifies(row)) right++;
                learner.trainOnInstance(row);
            }
            System.out.println((double) right / rows.size() + " " + (System.nanoTime() - start) / 1e9);
        }
    }
}
