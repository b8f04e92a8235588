/** Internal. Which device a task gets and why, and what to do when there is none. */
package io.sparktensor.gpu.choice;
