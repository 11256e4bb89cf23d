local _ = 1 -- the runner times this whole process
