subdir('common')
subdir('agent')
subdir('berth')
subdir('scheduler')
